// A __host__ __device__ template names a host-only function in a branch the device never takes.
// RUN: %case
#include "Inputs/check.h"

struct Logger {
  static int note(int v) {
    fprintf(stderr, "%d\n", v);
    return v;
  }
};
#pragma nv_exec_check_disable
template <bool Trace, class L> __host__ __device__ int halve(int v) {
  if (Trace)
    L::note(v);
  return v / 2;
}
__global__ void k(int *d) { d[0] = halve<false, Logger>(d[0]); }

int main() {
  int *d = deviceInts({42});
  k<<<1, 1>>>(d);
  return expect(d, {21});
}
