// A sparse matrix in CSR form times a vector, in double precision. Rows differ in length.
#include "bench.h"

struct Csr {
  int rows;
  const int *starts, *columns;
  const double *values;
};

__global__ void spmv(Csr matrix, const double *x, double *y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < matrix.rows) {
    double sum = 0;
    for (int i = matrix.starts[row]; i < matrix.starts[row + 1]; i++)
      sum += matrix.values[i] * x[matrix.columns[i]];
    y[row] = sum;
  }
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int rows = bench::sized(200000, 2000000), band = 2000;
  std::vector<int> starts = {0}, columns;
  for (int row = 0; row < rows; ++row) {
    for (int entries = 2 + bench::randomBits() % 20; entries > 0; --entries)
      columns.push_back((row + bench::randomBits() % band) % rows);
    starts.push_back(columns.size());
  }
  const auto values = bench::randomReals<double>(columns.size()), x = bench::randomReals<double>(rows);
  const bench::DeviceArray<int> deviceStarts(starts), deviceColumns(columns);
  const bench::DeviceArray<double> deviceValues(values), deviceX(x), deviceY(rows);

  const Csr matrix = {rows, deviceStarts.get(), deviceColumns.get(), deviceValues.get()};
  bench::measure([&] { spmv<<<bench::blocksFor(rows, 128), 128>>>(matrix, deviceX.get(), deviceY.get()); });

  const auto y = deviceY.download();
  for (const size_t row : bench::samples(rows)) {
    double sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; ++i)
      sum += values[i] * x[columns[i]];
    bench::expect(row, y[row], sum, 1e-12);
  }
  return bench::pass();
}
