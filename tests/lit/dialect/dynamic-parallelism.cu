// A kernel launches a child grid and then a tail-launch grid that reads the result.
// RUN: %case -rdc=true -lcudadevrt
#include "Inputs/check.h"

__global__ void child(int *d, int add) { d[threadIdx.x] = threadIdx.x + add; }
__global__ void last(int *d) { d[3] = d[0] + d[1] + d[2]; }
__global__ void k(int *d) {
  child<<<1, 3>>>(d, 20);
  last<<<1, 1, 0, cudaStreamTailLaunch>>>(d);
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {20, 21, 22, 63});
}
