// Thrust, CUB and libcu++ take their nvcc paths, without a warning.
// RUN: honecc -DNDEBUG --extended-lambda -Xcompiler -Wall -Werror all-warnings -cudart shared %s -o %t
// RUN: %emulate %t
#include "Inputs/check.h"

#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <thrust/device_ptr.h>
#include <thrust/transform.h>

__global__ void prefixSums(int *d) {
  using Scan = cub::BlockScan<int, 32>;
  __shared__ Scan::TempStorage storage;
  Scan(storage).InclusiveSum(d[threadIdx.x], d[threadIdx.x]);
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_device>(d[0]).fetch_add(1);
}

int main() {
  int *d = deviceInts({1, 2, 3, 4});
  const thrust::device_ptr<int> values(d);
  thrust::transform(values, values + 4, values, [] __device__(int x) { return 10 * x; });
  prefixSums<<<1, 32>>>(d);
  return expect(d, {42, 30, 60, 100});
}
