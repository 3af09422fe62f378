// Device code's copies, fills and queries.
// NOT ON A GPU: with driver 580, a fill from device code writes zeros whatever its value
// RUN: nvcc -cudart shared -rdc=true %s -o %t
// RUN: %emulate %t

#include "../Inputs/expect.h"

#include <cstring>

struct Results {
  char plane[8], box[8];
  int device, threads, blocks;
  size_t heap;
};

__global__ void __launch_bounds__(128) child() {}

__global__ void parent(Results *results) {
  cudaMemset2DAsync(results->plane, 4, 'a', 2, 2, 0);
  cudaMemcpy2DAsync(results->plane + 3, 4, results->plane, 4, 1, 2, cudaMemcpyDeviceToDevice, 0);
  cudaMemset3DAsync({results->box, 2, 2, 2}, 'b', {1, 2, 2}, 0);
  cudaMemcpy3DParms box{};
  box.srcPtr = {results->plane, 2, 2, 2};
  box.dstPtr = {results->box, 2, 2, 2};
  box.dstPos = {1, 0, 0};
  box.extent = {1, 1, 2};
  box.kind = cudaMemcpyDeviceToDevice;
  cudaMemcpy3DAsync(&box, 0);

  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(child));
  results->threads = attributes.maxThreadsPerBlock;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&results->blocks, reinterpret_cast<const void *>(child), 128,
                                                0);
  cudaDeviceGetLimit(&results->heap, cudaLimitMallocHeapSize);
  cudaGetDevice(&results->device);
}

int main() {
  Results *results = nullptr;
  int blocks = 0;
  SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  SUCCEEDS(cudaMallocManaged(&results, sizeof *results));
  std::memset(results, '.', sizeof *results);
  parent<<<1, 1>>>(results);
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(std::memcmp(results->plane, "aa.aaa.a", 8), 0);
  EXPECT_EQ(std::memcmp(results->box, "bab.bab.", 8), 0);
  EXPECT_EQ(results->device, 0);
  EXPECT_EQ(results->threads, 128);
  EXPECT_EQ(results->heap, 16 << 20);
  SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, child, 128, 0));
  EXPECT_EQ(results->blocks, blocks);
}
