// Each kernel has one mistake with a wgmma or a tensor copy, which is a finding of --check or a fault.
// NOT ON A GPU: the kernels are wrong.
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -lineinfo -cudart shared %s -o %t
// RUN: not %emulate --check %t 2>&1 | FileCheck %s --implicit-check-not=hone:

#include "Inputs/hopper.cuh"

#include <initializer_list>

constexpr int threads = 128;

struct alignas(128) Tile {
  __device__ void fill() {
    words[threadIdx.x] = 0;
    if (threadIdx.x == 0)
      barrier.initialize(1);
    fenceProxies();
    __syncthreads();
  }
  __device__ void load(const CUtensorMap *map, int column, int word = 0) {
    if (threadIdx.x == 0) {
      barrier.arriveAndExpect(sizeof words);
      loadBox(words + word, map, column, 0, barrier);
    }
  }

  unsigned words[threads];
  Barrier barrier;
};

__shared__ Tile tile;

__device__ void startProduct(float (&d)[4], unsigned &a, unsigned address = sharedAddress(&tile)) {
  fenceProducts();
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+r"(a)
      : "l"(descriptorOf(address, 128, 128, 16)));
  commitProducts();
}

#define KERNEL(name) __global__ void name(const __grid_constant__ CUtensorMap map, float *out)

// CHECK: hone: earlyUse({{.*}}): block (0,0,0), thread (0,0,0) uses a result of the wgmma at {{.*}} before it has waited for it,
// CHECK-SAME: at {{.*}}mistakes.cu:[[@LINE+7]]
KERNEL(earlyUse) {
  float d[4] = {};
  unsigned a = threadIdx.x;
  tile.fill();
  startProduct(d, a);
  awaitProducts<1>(d);
  out[threadIdx.x] = d[2];
  awaitProducts<0>(d);
}

// CHECK: hone: earlyChange({{.*}}): block (0,0,0), thread (0,0,0) changes a register of the wgmma at
KERNEL(earlyChange) {
  tile.fill();
  asm volatile(
      "{ .reg .f32 d<4>; .reg .b32 a; mov.b32 a, 0; wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, {a, a, a, a}, %0, 0, 1, 1, 0;"
      "add.u32 a, a, 1; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }" ::"l"(
          descriptorOf(sharedAddress(&tile), 128, 128, 16))
      : "memory");
}

// CHECK: hone: earlyRefill({{.*}}): a race on shared address 0x400: a write, at {{.*}}mistakes.cu:[[@LINE+8]], comes before
// CHECK-SAME: has waited for its asynchronous read
KERNEL(earlyRefill) {
  float d[4] = {};
  unsigned a = threadIdx.x;
  tile.fill();
  startProduct(d, a);
  __syncthreads();
  tile.words[threadIdx.x] = 1;
  __syncthreads();
  awaitProducts<0>(d);
}

// CHECK: hone: unawaitedLoad({{.*}}): a race {{.*}} a read in {{.*}} after an unfinished asynchronous copy
KERNEL(unawaitedLoad) {
  float d[4] = {};
  unsigned a = threadIdx.x;
  tile.fill();
  tile.load(&map, 0);
  __syncthreads();
  startProduct(d, a);
  tile.barrier.wait(0);
  awaitProducts<0>(d);
}

// CHECK: hone: unawaitedStore({{.*}}): a race {{.*}} has waited for its asynchronous read
KERNEL(unawaitedStore) {
  tile.fill();
  if (threadIdx.x == 0) {
    storeBox(&map, 0, 0, &tile);
    tile.words[5] = 1;
    awaitStores();
  }
}

// CHECK: hone: farDescriptor({{.*}}): an access of 16 bytes to shared address 0x1400 is out of bounds
// CHECK-NEXT: cudaErrorIllegalAddress
KERNEL(farDescriptor) {
  float d[4] = {};
  unsigned a = threadIdx.x;
  tile.fill();
  startProduct(d, a, sharedAddress(&tile) + 4096);
}

// CHECK: hone: blankMap({{.*}}): a tensor map is not valid: each element stride
// CHECK-NEXT: cudaErrorIllegalInstruction
KERNEL(blankMap) {
  tile.fill();
  tile.load(reinterpret_cast<CUtensorMap *>(out), 0);
}

// CHECK: hone: copiedMap({{.*}}): a tensor map must be in global, constant or parameter memory
// CHECK-NEXT: cudaErrorIllegalAddress
KERNEL(copiedMap) {
  const CUtensorMap copy = *reinterpret_cast<CUtensorMap *>(out);
  tile.fill();
  tile.load(&copy, 0);
}

// CHECK: hone: oddColumn({{.*}}): the box of a tensor copy starts at element 3 of a row
// CHECK-NEXT: cudaErrorIllegalInstruction
KERNEL(oddColumn) {
  tile.fill();
  tile.load(&map, 3);
}

// CHECK: hone: oddTarget({{.*}}): an access of 16 bytes to shared address 0x410 is misaligned
// CHECK-NEXT: cudaErrorMisalignedAddress
KERNEL(oddTarget) {
  tile.fill();
  tile.load(&map, 0, 4);
}

// CHECK: hone: negativeStore({{.*}}): the box of a tensor store starts at a negative coordinate
// CHECK-NEXT: cudaErrorIllegalInstruction
KERNEL(negativeStore) {
  tile.fill();
  storeBox(&map, 0, -1, &tile);
}

// CHECK: hone: the check made 6 findings
int main() {
  for (const auto kernel : {earlyUse, earlyChange, earlyRefill, unawaitedLoad, unawaitedStore, farDescriptor,
                            blankMap, copiedMap, oddColumn, oddTarget, negativeStore}) {
    float *out = managed<float>(threads);
    kernel<<<1, threads>>>(mapOfMatrix(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, out, 8, 16, 8, 16), out);
    if (const cudaError_t error = cudaDeviceSynchronize())
      std::fprintf(stderr, "%s\n", cudaGetErrorName(error));
    cudaDeviceReset();
  }
}
