// A helper is marked __host__ __device__ only when __CUDA_ARCH__ is defined, and a kernel calls it.
// RUN: %case
#include "Inputs/check.h"

#if defined(__CUDA_ARCH__)
#define PORTABLE __host__ __device__
#else
#define PORTABLE
#endif
PORTABLE inline int cube(int v) { return v * v * v; }
__global__ void k(int *d) { d[0] = cube(d[0]); }

int main() {
  int *d = deviceInts({3});
  k<<<1, 1>>>(d);
  return expect(d, {27});
}
