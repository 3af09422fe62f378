// The "C" constraint splices a compile-time string (a rounding mode) into inline PTX.
// RUN: %case
#include "Inputs/check.h"

struct Up {
  static constexpr char text[] = ".rpi";
};
struct Down {
  static constexpr char text[] = ".rmi";
};
template <class M> __device__ int to_int(float v) {
  int r;
  asm("cvt%1.s32.f32 %0, %2;" : "=r"(r) : "C"(M::text), "f"(v));
  return r;
}
__global__ void k(int *d) {
  float v = d[0] / 2.0f;
  d[0] = to_int<Up>(v);
  d[1] = to_int<Down>(v);
}

int main() {
  int *d = deviceInts({7});
  k<<<1, 1>>>(d);
  return expect(d, {4, 3});
}
