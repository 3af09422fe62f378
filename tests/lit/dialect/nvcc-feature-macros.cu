// Code gated on __CUDACC_VER_MAJOR__, __CUDACC_RDC__ and similar macros must take the nvcc branch.
// RUN: %case -rdc=true --extended-lambda --expt-relaxed-constexpr
#include "Inputs/check.h"

__global__ void k(int *d) {
#if __CUDACC_VER_MAJOR__ >= 12
  d[0] = 1;
#endif
#ifdef __CUDACC_RDC__
  d[1] = 1;
#endif
#if defined(__CUDACC_EXTENDED_LAMBDA__) && defined(__CUDACC_RELAXED_CONSTEXPR__)
  d[2] = 1;
#endif
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {1, 1, 1});
}
