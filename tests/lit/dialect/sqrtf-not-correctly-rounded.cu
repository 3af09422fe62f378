// sqrtf must be correctly rounded by default: compare with __fsqrt_rn on 65536 inputs.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  float x = 1.0f + (blockIdx.x * 256 + threadIdx.x) * 0.0137f;
  if (sqrtf(x) != __fsqrt_rn(x))
    atomicAdd(d, 1);
  atomicAdd(d + 1, 1);
}

int main() {
  int *d = deviceInts();
  k<<<256, 256>>>(d);
  return expect(d, {0, 65536});
}
