// Asynchronous copies and mbarriers as libcu++ and cooperative groups use them: cp.async for sm_80, and bulk copies
// for sm_90. The checks must find nothing.
// ON A GPU: -arch=sm_90
// RUN: nvcc -arch=sm_90 -cudart shared %s -o %t.90 && %emulate %t.90 && %emulate --check %t.90
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate --check %t
// RUN: honecc -arch=sm_80 -DNO_CLUSTERS -cudart shared %s -o %t.80 && %emulate --check %t.80

#include "Inputs/managed.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>
#include <cuda_pipeline.h>

#ifdef __NVCC__
#pragma nv_diag_suppress static_var_with_dynamic_init
#endif

namespace groups = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int threads = 128, batches = 5, blocks = 4;

// Each kernel sums, for each thread, what its mirror image in the block has in each batch.

__device__ const int *batch(const int *in, int index) {
  return in + (blockIdx.x * batches + index) * threads;
}
__device__ int mirrored(const int *tile) { return tile[threads - 1 - threadIdx.x]; }
__device__ void give(int *out, int sum) { out[blockIdx.x * threads + threadIdx.x] = sum; }

__global__ void withGroups(const int *in, int *out) {
  __shared__ alignas(8) int tiles[2][threads], padded[threads][2];
  int sum = 0;
  __pipeline_memcpy_async(padded[threadIdx.x], in, 8, 4);
  for (int index = 0; index <= batches; ++index) {
    if (index < batches)
      __pipeline_memcpy_async(&tiles[index % 2][threadIdx.x], batch(in, index) + threadIdx.x, 4);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    if (index > 0)
      sum += mirrored(tiles[(index - 1) % 2]);
    __syncthreads();
  }
  give(out, sum + padded[threadIdx.x][0] - in[0] + padded[threadIdx.x][1]);
}

__global__ void withBarrier(const int *in, int *out) {
  __shared__ alignas(16) int tile[threads];
  __shared__ Barrier barrier;
  const auto block = groups::this_thread_block();
  if (threadIdx.x == 0)
    init(&barrier, threads);
  block.sync();
  int sum = 0;
  for (int index = 0; index < batches; ++index) {
    if (index % 2 == 0)
      cuda::memcpy_async(block, tile, batch(in, index), cuda::aligned_size_t<16>(sizeof tile), barrier);
    else
      cuda::memcpy_async(&tile[threadIdx.x], batch(in, index) + threadIdx.x, sizeof(int), barrier);
    barrier.arrive_and_wait();
    sum += mirrored(tile);
    barrier.wait(barrier.arrive());
  }
  give(out, sum);
}

__global__ void withPipeline(const int *in, int *out) {
  __shared__ alignas(16) int tiles[2][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < batches; ++used) {
    for (; fetched < batches && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], batch(in, fetched), sizeof tiles[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += mirrored(tiles[used % 2]);
    pipeline.consumer_release();
  }
  give(out, sum);
}

/// Tiles of several warps keep their state in the system's part of shared memory.
__global__ void withCooperativeGroups(const int *in, int *out) {
  __shared__ alignas(16) int tile[threads];
  const auto block = groups::this_thread_block();
  const auto half = groups::tiled_partition<64>(block);
  int sum = 0;
  for (int index = 0; index < batches; ++index) {
    groups::memcpy_async(block, tile, batch(in, index), sizeof tile);
    groups::wait(block);
    sum += mirrored(tile) + groups::reduce(half, 1, groups::plus<int>()) - 64;
    block.sync();
  }
  give(out, sum);
}

#ifndef NO_CLUSTERS
/// Each block fetches its partner's batches and sends them over. The sums leave in one bulk copy.
__global__ void __cluster_dims__(2) withCluster(const int *in, int *out) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(16) int tile[threads], sums[threads];
  __shared__ uint64_t full;
  const auto cluster = groups::this_cluster();
  const unsigned partner = cluster.block_rank() ^ 1;
  if (threadIdx.x == 0)
    ptx::mbarrier_init(&full, 1);
  int sum = 0;
  for (int index = 0; index < batches; ++index) {
    cluster.sync();
    if (threadIdx.x == 0)
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &full,
                                     sizeof tile);
    ptx::st_async(cluster.map_shared_rank(&tile[threadIdx.x], partner),
                  in[((blockIdx.x ^ 1) * batches + index) * threads + threadIdx.x],
                  cluster.map_shared_rank(&full, partner));
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, index % 2)) {
    }
    sum += mirrored(tile);
  }
  sums[threadIdx.x] = sum;
  ptx::fence_proxy_async();
  cluster.sync();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + blockIdx.x * threads, sums, sizeof sums);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
}
#endif

int main() {
  int *in = managed<int>(blocks * batches * threads);
  for (int index = 0; index < blocks * batches * threads; ++index)
    in[index] = lrand48() % 1000;
  const auto test = [&](void (*kernel)(const int *, int *)) {
    int *out = managed<int>(blocks * threads);
    kernel<<<blocks, threads>>>(in, out);
    finish();
    for (int thread = 0; thread < blocks * threads; ++thread) {
      for (int index = 0; index < batches; ++index)
        out[thread] -= in[(thread / threads * batches + index + 1) * threads - 1 - thread % threads];
      EXPECT(out[thread] == 0);
    }
  };
  for (const auto kernel : {withGroups, withBarrier, withPipeline, withCooperativeGroups})
    test(kernel);
#ifndef NO_CLUSTERS
  test(withCluster);
#endif
}
