// __managed__ scalar and array written by the host, updated by a kernel, read by the host.
// RUN: %case
#include "Inputs/check.h"

__managed__ int total = 5;
__device__ __managed__ int weights[4];
__global__ void k(int *d) {
  d[threadIdx.x] = 2 * weights[threadIdx.x];
  atomicAdd(&total, weights[threadIdx.x]);
}

int main() {
  int *d = deviceInts();
  for (int i = 0; i < 4; i++)
    weights[i] = i + 1;
  k<<<1, 4>>>(d);
  return expect(d, {2, 4, 6, 8}) || total != 15;
}
