// A non-void device function has no return and its value is unused; the caller must carry on.
// RUN: %case
#include "Inputs/check.h"

__device__ int store(int *p, int v) { *p = v; }
__global__ void k(int *d) {
  store(d, 4);
  d[1] = 5;
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {4, 5});
}
