// CUB's sort and scan use inline PTX, warp collectives, and blocks that wait for earlier ones.
// RUN: nvcc -cudart shared -arch=sm_90 %s -o %t
// RUN: env HONE_EMULATOR_THREADS=4 %emulate %t
// RUN: %emulate --check %t

#include "Inputs/managed.cuh"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <vector>

template <class Algorithm> void run(Algorithm algorithm) {
  size_t bytes = 0;
  EXPECT(algorithm(nullptr, bytes) == cudaSuccess);
  EXPECT(algorithm(managed<char>(bytes), bytes) == cudaSuccess);
  finish();
}

int main() {
  constexpr int count = 100003;
  unsigned *input = managed<unsigned>(count), *output = managed<unsigned>(count);
  std::generate_n(input, count, mrand48);
  std::vector<unsigned> expected(count);

  run([&](void *space, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(space, bytes, input, output, count);
  });
  std::partial_sum(input, input + count, expected.begin());
  EXPECT(std::equal(expected.begin(), expected.end(), output));

  run([&](void *space, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(space, bytes, input, output, count);
  });
  std::sort(input, input + count);
  EXPECT(std::equal(input, input + count, output));
}
