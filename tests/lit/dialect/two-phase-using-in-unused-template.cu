// A never-instantiated device template has a using-declaration for a global name that does not exist.
// RUN: %case
#include "Inputs/check.h"

#ifdef __CUDA_ARCH__
#define BRING(f) using ::f
#else
#define BRING(f)
#endif
template <class T> __device__ T phase_of(T v) {
  BRING(no_such_phase);
  return no_such_phase(v);
}
__global__ void k(int *d) { d[0] *= 2; }

int main() {
  int *d = deviceInts({6});
  k<<<1, 1>>>(d);
  return expect(d, {12});
}
