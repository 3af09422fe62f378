// The figures are those of an H100's device heap. The emulator must give them. The row for 53,232 bytes, the
// block of one of the allocator's chunks, is inferred from the others.
// RUN: nvcc -arch=sm_80 -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t 2>&1 | FileCheck %s
// ON A GPU: nvcc -I %S/../variants/Inputs
// CHECK: note: blocks of 16 bytes lie 80 apart
#include "testing.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

struct Measurement {
  size_t bytes, distance, fit;
};

constexpr Measurement measurements[] = {
    {16, 80, 90670},    {64, 80, 90670},    {65, 160, 45335},    {145, 240, 30223},   {256, 320, 22667},
    {1024, 2208, 3778}, {4096, 4416, 1888}, {53232, 53280, 156}, {65536, 106560, 78}, {1 << 20, 1278976, 6},
};

__global__ void allocate(uintptr_t *blocks, size_t count, size_t bytes) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    if (!(blocks[i] = reinterpret_cast<uintptr_t>(malloc(bytes))))
      return;
}

__global__ void release(uintptr_t *blocks, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    free(reinterpret_cast<void *>(blocks[i]));
}

bool isNear(double actual, double expected, double tolerance) {
  return std::fabs(actual / expected - 1) <= tolerance;
}

bool holds(const Measurement &expected) {
  const size_t tries = 2 * expected.fit;
  uintptr_t *blocks = zeros<uintptr_t>(tries);
  allocate<<<4, 128>>>(blocks, tries, expected.bytes);
  std::vector<uintptr_t> gaps = download(blocks, tries);
  release<<<4, 128>>>(blocks, tries);
  gaps.erase(std::remove(gaps.begin(), gaps.end(), 0), gaps.end());
  std::sort(gaps.begin(), gaps.end());
  std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
  std::sort(gaps.begin() + 1, gaps.end());
  const size_t median = gaps[gaps.size() / 2];
  std::fprintf(stderr, "note: blocks of %zu bytes lie %zu apart, and %zu fit the default heap\n",
               expected.bytes, median, gaps.size());
  return isNear(median, expected.distance, 0.05) && isNear(gaps.size(), expected.fit, 0.02);
}

int main() {
  EXPECT(std::count_if(std::begin(measurements), std::end(measurements), holds) == std::size(measurements));
}
