// CUB's radix sort of pairs and its prefix sum: library kernels that are already tuned for each GPU.
#include "bench.h"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int count = bench::sized(1000000, 32000000);
  const auto keys = bench::randomIntegers<unsigned>(count, uint64_t{1} << 32);
  std::vector<unsigned> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  const bench::DeviceArray<unsigned> deviceKeys(keys), devicePositions(positions);
  const bench::DeviceArray<unsigned> sortedKeys(count), sortedPositions(count), deviceSums(count);

  const auto sort = [&](void *scratch, size_t &bytes) {
    CUDA(cub::DeviceRadixSort::SortPairs(scratch, bytes, deviceKeys.get(), sortedKeys.get(),
                                         devicePositions.get(), sortedPositions.get(), count));
  };
  const auto sum = [&](void *scratch, size_t &bytes) {
    CUDA(cub::DeviceScan::ExclusiveSum(scratch, bytes, sortedKeys.get(), deviceSums.get(), count));
  };
  size_t sortBytes = 0, sumBytes = 0;
  sort(nullptr, sortBytes);
  sum(nullptr, sumBytes);
  const bench::DeviceArray<char> scratch(std::max(sortBytes, sumBytes));
  bench::measure([&] {
    sort(scratch.get(), sortBytes);
    sum(scratch.get(), sumBytes);
  });

  const auto sorted = sortedKeys.download(), origins = sortedPositions.download(),
             sums = deviceSums.download();
  bench::expect(0, std::is_sorted(sorted.begin(), sorted.end()), true);
  for (const size_t at : bench::samples(count))
    bench::expect(at, sorted[at], keys.at(origins[at]));
  unsigned running = 0;
  for (int at = 0; at < count; running += sorted[at++])
    bench::expect(at, sums[at], running);
  bench::expect(count, running, std::accumulate(keys.begin(), keys.end(), 0U));
  return bench::pass();
}
