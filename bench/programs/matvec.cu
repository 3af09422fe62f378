// A dense matrix times a vector, with one warp for each row.
#include "bench.h"

__global__ void matvec(const float *matrix, const float *x, float *y, int rows, int columns) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= rows)
    return;
  float sum = 0;
  for (int column = lane; column < columns; column += 32)
    sum += matrix[(size_t)row * columns + column] * x[column];
  for (int offset = 16; offset > 0; offset /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (lane == 0)
    y[row] = sum;
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int rows = bench::sized(8192, 16384), columns = bench::sized(1000, 4000);
  const auto matrix = bench::randomReals(rows * columns), x = bench::randomReals(columns);
  const bench::DeviceArray<float> deviceMatrix(matrix), deviceX(x), deviceY(rows);

  bench::measure([&] {
    matvec<<<bench::blocksFor(rows, 8), 256>>>(deviceMatrix.get(), deviceX.get(), deviceY.get(), rows,
                                               columns);
  });

  const auto y = deviceY.download();
  for (const size_t row : bench::samples(rows)) {
    double sum = 0;
    for (int column = 0; column < columns; ++column)
      sum += static_cast<double>(matrix[row * columns + column]) * x[column];
    bench::expect(row, y[row], sum, 1e-4);
  }
  return bench::pass();
}
