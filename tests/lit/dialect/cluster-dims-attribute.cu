// __cluster_dims__ must reach the PTX: each block reads its cluster size and rank.
// RUN: %case -arch=sm_90
#include "Inputs/check.h"

__global__ void __cluster_dims__(2, 1, 1) k(int *d) {
  unsigned size, rank;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  d[blockIdx.x] = 10 * size + rank;
}

int main() {
  int *d = deviceInts();
  k<<<4, 1>>>(d);
  return expect(d, {20, 21, 20, 21});
}
