// cooperative_groups::this_cluster and distributed shared memory between two blocks.
// The emulator cannot run this, so the test links it and reads its PTX.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -arch=sm_90 --keep %s && cat *.ptx | FileCheck %s
// CHECK-DAG: .reqnctapercluster 2, 1, 1
// CHECK-DAG: barrier.cluster.arrive
// CHECK-DAG: mapa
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
