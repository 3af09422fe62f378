// Blocks of a cluster meet at its barrier and use each other's shared memory.
// RUN: nvcc -arch=sm_90 -cudart shared %s -o %t.nvcc && %emulate %t.nvcc
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && env HONE_SPECIALIZE=eager %emulate %t

#include "Inputs/managed.cuh"

__device__ void meet() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

/// Each block counts in the first one, and reads the next one's place in the grid.
__global__ void gather(int *out) {
  __shared__ int total, place;
  const unsigned rank = __clusterRelativeBlockRank(), size = __clusterSizeInBlocks();
  total = 0;
  place = blockIdx.y * gridDim.x + blockIdx.x;
  if (threadIdx.x >= 40)
    return;
  meet();
  atomicAdd(static_cast<int *>(__cluster_map_shared_rank(&total, 0)), 1);
  const int *next = static_cast<int *>(__cluster_map_shared_rank(&place, (rank + 1) % size));
  const int seen = *next;
  meet();
  out[place] = 1000 * total + 100 * __clusterIdx().x + 10 * __cluster_query_shared_rank(next) + seen;
}

int main() {
  int *out = managed<int>(8);
  cudaLaunchAttribute shape{cudaLaunchAttributeClusterDimension};
  shape.val.clusterDim = {2, 2, 1};
  cudaLaunchConfig_t launch{{4, 2}, 64, 0, nullptr, &shape, 1};
  EXPECT(cudaLaunchKernelEx(&launch, gather, out) == cudaSuccess);
  finish();
  const int expected[] = {160011, 24, 160113, 126, 35, 0, 137, 102};
  for (int block = 0; block < 8; ++block)
    EXPECT(out[block] == expected[block]);

  launch.gridDim = {3, 2};
  EXPECT(cudaLaunchKernelEx(&launch, gather, out) == cudaErrorInvalidClusterSize);
}
