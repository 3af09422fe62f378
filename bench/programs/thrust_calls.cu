// Thrust's algorithms with functors: row sums through a fancy iterator, a transform, a filter and a
// reduction.
#include "bench.h"

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

struct RowOf {
  int width;
  __host__ __device__ int operator()(int index) const { return index / width; }
};

struct Scale {
  int factor, offset;
  __host__ __device__ int operator()(int value) const { return value * factor + offset; }
};

struct IsMultiple {
  int divisor;
  __host__ __device__ bool operator()(int value) const { return value % divisor == 0; }
};

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int rows = bench::sized(5000, 100000), width = 300, count = rows * width;
  const Scale scale = {3, 1};
  const IsMultiple wanted = {7};
  const auto values = bench::randomIntegers(count, 100);
  const bench::DeviceArray<int> deviceValues(values), scaled(count), kept(count), deviceRowSums(rows);

  long long total = 0;
  bench::measure([&] {
    const auto rowOf = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowOf{width});
    thrust::transform(thrust::device, deviceValues.get(), deviceValues.get() + count, scaled.get(), scale);
    thrust::reduce_by_key(thrust::device, rowOf, rowOf + count, scaled.get(), thrust::make_discard_iterator(),
                          deviceRowSums.get());
    int *end = thrust::copy_if(thrust::device, scaled.get(), scaled.get() + count, kept.get(), wanted);
    total = thrust::reduce(thrust::device, kept.get(), end, 0LL);
  });

  const auto rowSums = deviceRowSums.download();
  long long expectedTotal = 0;
  for (int row = 0; row < rows; ++row) {
    int sum = 0;
    for (int column = 0; column < width; ++column) {
      const int value = scale(values[row * width + column]);
      sum += value;
      expectedTotal += wanted(value) ? value : 0;
    }
    bench::expect(row, rowSums[row], sum);
  }
  bench::expect(rows, total, expectedTotal);
  return bench::pass();
}
