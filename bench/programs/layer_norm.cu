// Layer normalisation, with one block for each row.
#include "bench.h"

__device__ float sumOverBlock(float value) {
  __shared__ float partial[32];
  for (int offset = 16; offset > 0; offset /= 2)
    value += __shfl_xor_sync(0xffffffff, value, offset);
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    partial[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
  for (int warp = 0; warp < blockDim.x / 32; warp++)
    sum += partial[warp];
  return sum;
}

__global__ void layerNorm(const float *in, float *out, const float *scale, const float *shift, int width,
                          float epsilon) {
  in += (size_t)blockIdx.x * width;
  out += (size_t)blockIdx.x * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    sum += in[i];
  const float mean = sumOverBlock(sum) / width;
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    squares += (in[i] - mean) * (in[i] - mean);
  const float factor = rsqrtf(sumOverBlock(squares) / width + epsilon);
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[i] = (in[i] - mean) * factor * scale[i] + shift[i];
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int rows = bench::sized(4096, 65536), width = 768;
  const float epsilon = 1e-5f;
  const auto in = bench::randomReals(rows * width), scale = bench::randomReals(width),
             shift = bench::randomReals(width);
  const bench::DeviceArray<float> deviceIn(in), deviceScale(scale), deviceShift(shift), deviceOut(in.size());

  bench::measure([&] {
    layerNorm<<<rows, 128>>>(deviceIn.get(), deviceOut.get(), deviceScale.get(), deviceShift.get(), width,
                             epsilon);
  });

  const auto out = deviceOut.download();
  for (const size_t at : bench::samples(out.size())) {
    const float *row = &in[at / width * width];
    double mean = 0, variance = 0;
    for (int i = 0; i < width; ++i)
      mean += static_cast<double>(row[i]) / width;
    for (int i = 0; i < width; ++i)
      variance += (row[i] - mean) * (row[i] - mean) / width;
    bench::expect(at, out[at],
                  (in[at] - mean) / std::sqrt(variance + epsilon) * scale[at % width] + shift[at % width],
                  1e-5);
  }
  return bench::pass();
}
