// A __shared__ array whose element type has a non-empty constructor (nvcc warns); elements are assigned before use.
// RUN: %case
#include "Inputs/check.h"

struct Best {
  int cost, who;
  __device__ Best() {
    cost = 1 << 30;
    who = -1;
  }
};
__global__ void k(int *d) {
  __shared__ Best slots[4];
  __syncthreads();
  slots[threadIdx.x].cost = 10 * threadIdx.x;
  __syncthreads();
  d[threadIdx.x] = slots[3 - threadIdx.x].cost;
}

int main() {
  int *d = deviceInts();
  k<<<1, 4>>>(d);
  return expect(d, {30, 20, 10, 0});
}
