// cooperative_groups::this_cluster and distributed shared memory between two blocks.
// RUN: %case -arch=sm_90
#include "Inputs/check.h"
#include <cooperative_groups.h>

namespace cg = cooperative_groups;
__global__ void __cluster_dims__(2, 1, 1) k(int *d) {
  __shared__ int mine;
  cg::cluster_group c = cg::this_cluster();
  mine = 30 + c.block_rank();
  c.sync();
  d[blockIdx.x] = *c.map_shared_rank(&mine, c.block_rank() ^ 1);
  c.sync();
}

int main() {
  int *d = deviceInts();
  k<<<2, 1>>>(d);
  return expect(d, {31, 30});
}
