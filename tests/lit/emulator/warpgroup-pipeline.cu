// A product as it is written for an H100. One warpgroup loads tiles into a ring of buffers, of which the two blocks of a
// cluster share B. Another multiplies one tile while it waits for the next, and one of its threads frees each buffer.
// ON A GPU: -gencode arch=compute_90a,code=sm_90a
// The PTX for sm_90a must be preferred to that for sm_90, in which the kernel is empty.
// RUN: nvcc -gencode arch=compute_90a,code=compute_90a -gencode arch=compute_90,code=compute_90 -cudart shared -w %s -o %t.nvcc
// RUN: %emulate --check %t.nvcc
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -cudart shared %s -o %t && %emulate --check %t
// RUN: env HONE_SPECIALIZE=eager %emulate %t
// RUN: env HONE_SPECIALIZE=off %emulate --report=%t.json %t && FileCheck %s < %t.json

// Each of 2 clusters reads 120 rows of A and 16 of B, of 13 sectors each, and stores 120 rows of 2.
// CHECK: "global_sectors": 4016,

#include "Inputs/hopper.cuh"

#include <cuda_fp16.h>

constexpr int m = 120, n = 32, k = 208, tileRows = 64, tileColumns = 16, tileDepth = 32, stages = 3,
              warpgroup = 128;
constexpr int steps = (k + tileDepth - 1) / tileDepth, span = tileDepth * sizeof(half);

struct Stage {
  alignas(512) half a[tileRows][tileDepth];
  alignas(512) half b[tileColumns][tileDepth];
};

__device__ void meetInCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(2 * warpgroup, 2)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
             const __grid_constant__ CUtensorMap product, int count) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ Stage ring[stages];
  __shared__ alignas(128) float result[tileRows][tileColumns];
  __shared__ Barrier full[stages], empty[stages];
  const int rank = blockIdx.x, top = rank * tileRows, left = blockIdx.y * tileColumns;
  if (threadIdx.x < stages) {
    full[threadIdx.x].initialize(1);
    empty[threadIdx.x].initialize(2);
  }
  fenceProxies();
  meetInCluster();
  asm volatile("griddepcontrol.wait;" ::: "memory");

  if (threadIdx.x >= warpgroup) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int step = 0; threadIdx.x == warpgroup && step < count; ++step) {
      const int stage = step % stages;
      empty[stage].wait(step / stages % 2 ^ 1);
      full[stage].arriveAndExpect(sizeof(Stage));
      loadBox(ring[stage].a, &a, step * tileDepth, top, full[stage]);
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(sharedAddress(ring[stage].b[rank * tileColumns / 2])),
          "l"(&b), "r"(step * tileDepth), "r"(left + rank * tileColumns / 2),
          "r"(sharedAddress(&full[stage])), "h"(uint16_t{3})
          : "memory");
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 160;");
    float d[8] = {};
    for (int step = 0; step < count; ++step) {
      const Stage &stage = ring[step % stages];
      full[step % stages].wait(step / stages % 2);
      fenceProducts();
#pragma unroll
      for (int depth = 0; depth < tileDepth; depth += 16)
        asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, "
                     "%8, %9, 1, 1, 1, 0, 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
                       "+f"(d[7])
                     : "l"(descriptorOf(sharedAddress(&stage.a[0][depth]), 16, 8 * span, span)),
                       "l"(descriptorOf(sharedAddress(&stage.b[0][depth]), 16, 8 * span, span)));
      commitProducts();
      awaitProducts<1>(d);
      if (step > 0 && threadIdx.x < 2)
        empty[(step - 1) % stages].arriveInBlock(threadIdx.x);
    }
    awaitProducts<0>(d);
#pragma unroll
    for (int index = 0; index < 8; ++index)
      result[threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + (index & 2) * 4]
            [index / 4 * 8 + threadIdx.x % 4 * 2 + index % 2] = d[index];
    fenceProxies();
    asm volatile("bar.sync 1, %0;" ::"n"(warpgroup) : "memory");
    if (threadIdx.x == 0) {
      storeBox(&product, left, top, result);
      awaitStores();
    }
  }
  meetInCluster();
#endif
}

int main() {
  skipUnlessHopper();
  half *a = managed<half>((m + n) * k), *b = a + m * k;
  float *product = managed<float>(m * n);
  for (int index = 0; index < (m + n) * k; ++index)
    a[index] = float(lrand48() % 7 - 3);
  constexpr auto f16 = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  multiply<<<dim3(2, n / tileColumns), 2 * warpgroup>>>(
      mapOfMatrix(f16, 2, a, m, k, tileRows, tileDepth, CU_TENSOR_MAP_SWIZZLE_64B),
      mapOfMatrix(f16, 2, b, n, k, tileColumns / 2, tileDepth, CU_TENSOR_MAP_SWIZZLE_64B),
      mapOfMatrix(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, product, m, n, tileRows, tileColumns), steps);
  finish();
  for (int index = 0; index < m * n; ++index) {
    float sum = 0;
    for (int step = 0; step < k; ++step)
      sum += float(a[index / n * k + step]) * float(b[index % n * k + step]);
    EXPECT(product[index] == sum);
  }
}
