// Checks typical kernels against the host, and prints the processor time of each for docs/emulator.md.
// NOT ON A GPU: the times are the emulator's.
// RUN: nvcc -O2 -cudart shared %s -o %t && %emulate %t

#include "Inputs/expect.cuh"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <vector>

constexpr int size = 512, count = size * size, tile = 16, threads = 256;

__host__ __device__ unsigned scramble(unsigned state) {
  for (unsigned round = 0; round < 500; ++round) {
    state = state * 31 + round;
    state ^= state >> 7;
  }
  return state;
}

__global__ void arithmetic(unsigned *results) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  results[index] = scramble(index);
}

__global__ void tiledProduct(const float *a, const float *b, float *product) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  float sum = 0;
  for (int start = 0; start < size; start += tile) {
    left[y][x] = a[row * size + start + x];
    right[y][x] = b[(start + y) * size + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  product[row * size + column] = sum;
}

__global__ void divergentSum(const unsigned *values, unsigned *total) {
  __shared__ unsigned sums[threads];
  const unsigned thread = threadIdx.x;
  sums[thread] = values[blockIdx.x * threads + thread];
  for (unsigned stride = 1; stride < threads; stride *= 2) {
    __syncthreads();
    if (thread % (2 * stride) == 0)
      sums[thread] += sums[thread + stride];
  }
  if (thread == 0)
    atomicAdd(total, sums[0]);
}

template <class Work> void measure(const char *name, Work work) {
  const std::clock_t start = std::clock();
  work();
  finish();
  std::printf("%s: %.0f ms\n", name, 1000.0 * (std::clock() - start) / CLOCKS_PER_SEC);
}

int main() {
  unsigned *values = managed<unsigned>(count), *total = managed<unsigned>();
  measure("arithmetic", [&] { arithmetic<<<count / threads, threads>>>(values); });
  EXPECT(values[0] == scramble(0) && values[count - 1] == scramble(count - 1));
  measure("divergentSum", [&] { divergentSum<<<count / threads, threads>>>(values, total); });
  EXPECT(*total == std::accumulate(values, values + count, 0U));

  float *a = managed<float>(2 * count), *b = a + count, *product = managed<float>(count);
  std::generate_n(a, 2 * count, [] { return lrand48() % 16; });
  const dim3 grid(size / tile, size / tile), block(tile, tile);
  measure("tiledProduct", [&] { tiledProduct<<<grid, block>>>(a, b, product); });
  std::vector<float> expected(count);
  measure("the host's plain product", [&] {
    for (int row = 0; row < size; ++row)
      for (int column = 0; column < size; ++column) {
        float sum = 0;
        for (int k = 0; k < size; ++k)
          sum += a[row * size + k] * b[k * size + column];
        expected[row * size + column] = sum;
      }
  });
  EXPECT(std::equal(expected.begin(), expected.end(), product));
}
