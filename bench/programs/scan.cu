// An inclusive prefix sum: each block scans its part, the totals are scanned likewise, and added back.
#include "bench.h"

constexpr int threads = 256;

__device__ int scanWarp(int value) {
  for (int offset = 1; offset < 32; offset *= 2) {
    const int earlier = __shfl_up_sync(0xffffffff, value, offset);
    if (threadIdx.x % 32 >= offset)
      value += earlier;
  }
  return value;
}

__global__ void scanBlocks(const int *in, int *out, int *totals, int count) {
  __shared__ int warpTotals[32];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int value = scanWarp(i < count ? in[i] : 0);
  if (lane == 31)
    warpTotals[warp] = value;
  __syncthreads();
  if (warp == 0)
    warpTotals[lane] = scanWarp(lane < blockDim.x / 32 ? warpTotals[lane] : 0);
  __syncthreads();
  if (warp > 0)
    value += warpTotals[warp - 1];
  if (i < count)
    out[i] = value;
  if (threadIdx.x == blockDim.x - 1)
    totals[blockIdx.x] = value;
}

__global__ void addTotals(int *values, const int *totals, int count) {
  const int i = (blockIdx.x + 1) * blockDim.x + threadIdx.x;
  if (i < count)
    values[i] += totals[blockIdx.x];
}

void scan(const int *in, int *out, int *scratch, int count) {
  const int blocks = bench::blocksFor(count, threads);
  scanBlocks<<<blocks, threads>>>(in, out, scratch, count);
  if (blocks == 1)
    return;
  scan(scratch, scratch, scratch + blocks, blocks);
  addTotals<<<blocks - 1, threads>>>(out, scratch, count);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int count = bench::sized(3000000, 50000000);
  const auto values = bench::randomIntegers(count, 10);
  const bench::DeviceArray<int> deviceValues(values), deviceSums(count), scratch(count / 100);

  bench::measure([&] { scan(deviceValues.get(), deviceSums.get(), scratch.get(), count); });

  const auto sums = deviceSums.download();
  for (int i = 0, sum = 0; i < count; ++i)
    bench::expect(i, sums[i], sum += values[i]);
  return bench::pass();
}
