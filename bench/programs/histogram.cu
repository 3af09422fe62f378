// A histogram with private counts in shared memory, whose bins are chosen at run time.
#include "bench.h"

__global__ void histogram(const int *values, size_t count, unsigned *bins, int binCount, int binWidth) {
  extern __shared__ unsigned own[];
  for (int bin = threadIdx.x; bin < binCount; bin += blockDim.x)
    own[bin] = 0;
  __syncthreads();
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[min(values[i] / binWidth, binCount - 1)], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < binCount; bin += blockDim.x)
    atomicAdd(&bins[bin], own[bin]);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int binCount = 200, binWidth = 50;
  const auto values = bench::randomIntegers(bench::sized(6000000, 64000000), binCount * binWidth);
  const bench::DeviceArray<int> deviceValues(values);
  const bench::DeviceArray<unsigned> deviceBins(binCount);

  bench::measure([&] {
    CUDA(cudaMemsetAsync(deviceBins.get(), 0, deviceBins.bytes()));
    histogram<<<1024, 256, deviceBins.bytes()>>>(deviceValues.get(), values.size(), deviceBins.get(),
                                                 binCount, binWidth);
  });

  std::vector<unsigned> expected(binCount);
  for (const int value : values)
    ++expected[value / binWidth];
  const auto bins = deviceBins.download();
  for (int bin = 0; bin < binCount; ++bin)
    bench::expect(bin, bins[bin], expected[bin]);
  return bench::pass();
}
