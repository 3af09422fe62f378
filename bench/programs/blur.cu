// A separable blur of an image, with its taps in constant memory.
#include "bench.h"

#include <algorithm>

constexpr int maxTaps = 33;
__constant__ float taps[maxTaps];

__global__ void blurRows(const unsigned char *in, float *out, int width, int height, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height)
    return;
  float sum = 0;
  for (int d = -radius; d <= radius; d++)
    sum += taps[d + radius] * in[y * width + min(max(x + d, 0), width - 1)];
  out[y * width + x] = sum;
}

__global__ void blurColumns(const float *in, unsigned char *out, int width, int height, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height)
    return;
  float sum = 0;
  for (int d = -radius; d <= radius; d++)
    sum += taps[d + radius] * in[min(max(y + d, 0), height - 1) * width + x];
  out[y * width + x] = (unsigned char)(sum + 0.5f);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int width = bench::sized(1280, 7680), height = bench::sized(720, 4320), radius = 5;
  std::vector<float> weights;
  for (int d = -radius; d <= radius; ++d)
    weights.push_back((radius + 1.0f - std::abs(d)) / ((radius + 1) * (radius + 1)));
  CUDA(cudaMemcpyToSymbol(taps, weights.data(), weights.size() * sizeof(float)));
  const auto image = bench::randomIntegers<unsigned char>(width * height, 256);
  const bench::DeviceArray<unsigned char> deviceImage(image), deviceResult(image.size());
  const bench::DeviceArray<float> between(image.size());

  const dim3 block(32, 8), grid(bench::blocksFor(width, 32), bench::blocksFor(height, 8));
  bench::measure([&] {
    blurRows<<<grid, block>>>(deviceImage.get(), between.get(), width, height, radius);
    blurColumns<<<grid, block>>>(between.get(), deviceResult.get(), width, height, radius);
  });

  const auto result = deviceResult.download();
  for (const size_t at : bench::samples(result.size())) {
    const int x = at % width, y = at / width;
    double sum = 0;
    for (int dy = -radius; dy <= radius; ++dy)
      for (int dx = -radius; dx <= radius; ++dx)
        sum += weights[dy + radius] * weights[dx + radius] *
               image[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
    bench::expect(at, result[at] - sum, 0, 0.501);
  }
  return bench::pass();
}
