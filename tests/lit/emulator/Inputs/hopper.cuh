#pragma once

#include "managed.cuh"

#include <cstdint>
#include <cuda.h>

/// Code for sm_90a runs on nothing else.
inline void skipUnlessHopper() {
  int major = 0;
  EXPECT(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess);
  if (major != 9) {
    std::fputs("note: skipped, as the device is not sm_90\n", stderr);
    std::exit(0);
  }
}

inline void *driverFunction(const char *name) {
  void *function = nullptr;
  EXPECT(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault) == cudaSuccess &&
         function);
  return function;
}
#define DRIVER(name) reinterpret_cast<decltype(&name)>(driverFunction(#name))

/// Of a matrix whose rows follow each other.
inline CUtensorMap mapOfMatrix(CUtensorMapDataType type, unsigned elementBytes, void *matrix, unsigned rows,
                               unsigned columns, unsigned boxRows, unsigned boxColumns,
                               CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE) {
  CUtensorMap map;
  const cuuint64_t sizes[] = {columns, rows}, stride = cuuint64_t{columns} * elementBytes;
  const cuuint32_t box[] = {boxColumns, boxRows}, steps[] = {1, 1};
  EXPECT(DRIVER(cuTensorMapEncodeTiled)(
             &map, type, 2, matrix, sizes, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  return map;
}

/// Where a swizzle over `span` bytes puts an offset from a 1,024-byte boundary. A span of 16 is none.
inline unsigned swizzle(unsigned offset, unsigned span) { return offset ^ offset / 128 % (span / 16) * 16; }

__host__ __device__ inline uint64_t descriptorOf(unsigned address, unsigned leading, unsigned stride,
                                                 unsigned span) {
  const uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
  return (address & 0x3ffff) >> 4 | leading >> 4 << 16 | uint64_t{stride} >> 4 << 32 | mode << 62;
}

__device__ inline unsigned sharedAddress(const void *pointer) { return __cvta_generic_to_shared(pointer); }

/// Between plain accesses and those of a copy or a wgmma.
__device__ inline void fenceProxies() { asm volatile("fence.proxy.async;" ::: "memory"); }

struct Barrier {
  __device__ void initialize(unsigned count) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(sharedAddress(this)),
        "r"(count)
        : "memory");
  }
  __device__ void arriveAndExpect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(sharedAddress(this)), "r"(bytes)
                 : "memory");
  }
  __device__ void arriveInBlock(unsigned rank) {
    asm volatile(
        "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
        "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [remote]; }" ::"r"(sharedAddress(this)),
        "r"(rank)
        : "memory");
  }
  __device__ void wait(unsigned parity) {
    for (unsigned passed = 0; !passed;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                   : "=r"(passed)
                   : "r"(sharedAddress(this)), "r"(parity)
                   : "memory");
  }

  uint64_t state;
};

__device__ inline void loadBox(void *to, const CUtensorMap *map, int column, int row, Barrier &barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
               "%3}], [%4];" ::"r"(sharedAddress(to)),
               "l"(map), "r"(column), "r"(row), "r"(sharedAddress(&barrier))
               : "memory");
}

__device__ inline void storeBox(const CUtensorMap *map, int column, int row, const void *from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(map),
               "r"(column), "r"(row), "r"(sharedAddress(from))
               : "memory");
}

__device__ inline void awaitStores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ inline void fenceProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commitProducts() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Leaves the newest `Groups` unfinished. The compiler may not move a use of the sums above it.
template <int Groups, int Count> __device__ void awaitProducts(float (&sums)[Count]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Groups) : "memory");
#pragma unroll
  for (float &sum : sums)
    asm volatile("" : "+f"(sum)::"memory");
}
