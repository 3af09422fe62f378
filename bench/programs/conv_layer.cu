// A direct convolution layer in NCHW order, with its shape, stride and padding given at run time.
#include "bench.h"

struct Shape {
  int batch, inChannels, outChannels, inSize, outSize, filterSize, stride, padding;
};

template <class Sum>
__host__ __device__ Sum convolveAt(int index, const float *input, const float *filters, const Shape &s) {
  const int x = index % s.outSize, y = index / s.outSize % s.outSize;
  const int channel = index / s.outSize / s.outSize % s.outChannels;
  const int image = index / s.outSize / s.outSize / s.outChannels;
  Sum sum = 0;
  for (int c = 0; c < s.inChannels; c++)
    for (int i = 0; i < s.filterSize; i++)
      for (int j = 0; j < s.filterSize; j++) {
        const int row = y * s.stride - s.padding + i, column = x * s.stride - s.padding + j;
        if (row >= 0 && row < s.inSize && column >= 0 && column < s.inSize)
          sum += input[((image * s.inChannels + c) * s.inSize + row) * s.inSize + column] *
                 filters[((channel * s.inChannels + c) * s.filterSize + i) * s.filterSize + j];
      }
  return sum;
}

__global__ void convolve(const float *input, const float *filters, float *output, Shape shape, int total) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < total)
    output[index] = fmaxf(convolveAt<float>(index, input, filters, shape), 0);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const Shape s = {bench::sized(4, 32), bench::sized(8, 32), bench::sized(24, 64), 56, 56, 3, 1, 1};
  const int total = s.batch * s.outChannels * s.outSize * s.outSize;
  const auto input = bench::randomReals(s.batch * s.inChannels * s.inSize * s.inSize);
  const auto filters = bench::randomReals(s.outChannels * s.inChannels * s.filterSize * s.filterSize);
  const bench::DeviceArray<float> deviceInput(input), deviceFilters(filters), deviceOutput(total);

  bench::measure([&] {
    convolve<<<bench::blocksFor(total, 256), 256>>>(deviceInput.get(), deviceFilters.get(),
                                                    deviceOutput.get(), s, total);
  });

  const auto output = deviceOutput.download();
  for (const size_t at : bench::samples(total))
    bench::expect(at, output[at], std::fmax(convolveAt<double>(at, input.data(), filters.data(), s), 0),
                  1e-4);
  return bench::pass();
}
