// A matrix product that has been tuned by hand: tiles in shared memory, and 4 by 4 sums in each thread.
#include "bench.h"

constexpr int tile = 64, depth = 16, side = 16, perThread = tile / side;

__global__ void __launch_bounds__(side *side)
    matmulTiled(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int m, int n,
                int k) {
  __shared__ float tileA[depth][tile + 1], tileB[depth][tile];
  const int thread = threadIdx.y * side + threadIdx.x;
  const int top = blockIdx.y * tile, left = blockIdx.x * tile;
  float sums[perThread][perThread] = {};

  for (int start = 0; start < k; start += depth) {
    for (int i = thread; i < tile * depth; i += side * side) {
      const int rowA = top + i / depth, columnA = start + i % depth;
      const int rowB = start + i / tile, columnB = left + i % tile;
      tileA[i % depth][i / depth] = rowA < m && columnA < k ? a[rowA * k + columnA] : 0;
      tileB[i / tile][i % tile] = rowB < k && columnB < n ? b[rowB * n + columnB] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int d = 0; d < depth; d++)
#pragma unroll
      for (int i = 0; i < perThread; i++)
#pragma unroll
        for (int j = 0; j < perThread; j++)
          sums[i][j] += tileA[d][threadIdx.y + i * side] * tileB[d][threadIdx.x + j * side];
    __syncthreads();
  }

  for (int i = 0; i < perThread; i++)
    for (int j = 0; j < perThread; j++) {
      const int row = top + threadIdx.y + i * side, column = left + threadIdx.x + j * side;
      if (row < m && column < n)
        c[row * n + column] = sums[i][j];
    }
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int m = bench::sized(1024, 4096), n = bench::sized(2048, 4096), k = bench::sized(96, 2048);
  const auto a = bench::randomReals(m * k), b = bench::randomReals(k * n);
  const bench::DeviceArray<float> deviceA(a), deviceB(b), deviceC(m * n);

  const dim3 block(side, side), grid(bench::blocksFor(n, tile), bench::blocksFor(m, tile));
  bench::measure([&] { matmulTiled<<<grid, block>>>(deviceA.get(), deviceB.get(), deviceC.get(), m, n, k); });

  const auto c = deviceC.download();
  for (const size_t at : bench::samples(c.size())) {
    double sum = 0;
    for (int i = 0; i < k; ++i)
      sum += static_cast<double>(a[at / n * k + i]) * b[static_cast<size_t>(i) * n + at % n];
    bench::expect(at, c[at], sum, 1e-3);
  }
  return bench::pass();
}
