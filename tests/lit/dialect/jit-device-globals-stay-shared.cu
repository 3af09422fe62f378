// A hot kernel must share __device__ state with other kernels and see later __constant__ updates.
// RUN: %case
#include "Inputs/check.h"

__constant__ int step;
__device__ int tally;
__global__ void tick(int times) { tally += times * step; }
__global__ void k(int *d) { d[0] = tally; }

int main() {
  int *d = deviceInts();
  int v = 1;
  cudaMemcpyToSymbol(step, &v, sizeof v);
  for (int i = 0; i < 200; i++)
    tick<<<1, 1>>>(2);
  v = 50;
  cudaMemcpyToSymbol(step, &v, sizeof v);
  tick<<<1, 1>>>(2);
  k<<<1, 1>>>(d);
  return expect(d, {200 * 2 + 2 * 50});
}
