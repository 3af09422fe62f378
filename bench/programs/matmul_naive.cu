// A matrix product with one thread for each element, as in a first CUDA program.
#include "bench.h"

__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || column >= n)
    return;
  float sum = 0;
  for (int i = 0; i < k; i++)
    sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int m = bench::sized(500, 2000), n = bench::sized(640, 2560), k = bench::sized(200, 1500);
  const auto a = bench::randomReals(m * k), b = bench::randomReals(k * n);
  const bench::DeviceArray<float> deviceA(a), deviceB(b), deviceC(m * n);

  const dim3 block(16, 16), grid(bench::blocksFor(n, 16), bench::blocksFor(m, 16));
  bench::measure([&] { matmul<<<grid, block>>>(deviceA.get(), deviceB.get(), deviceC.get(), m, n, k); });

  const auto c = deviceC.download();
  for (const size_t at : bench::samples(c.size())) {
    double sum = 0;
    for (int i = 0; i < k; ++i)
      sum += static_cast<double>(a[at / n * k + i]) * b[static_cast<size_t>(i) * n + at % n];
    bench::expect(at, c[at], sum, 1e-3);
  }
  return bench::pass();
}
