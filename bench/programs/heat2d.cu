// Explicit steps of the heat equation on a plate, between two buffers.
#include "bench.h"

#include <algorithm>

__global__ void heatStep(const float *in, float *out, int width, int height, float rate) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height)
    return;
  const float centre = in[y * width + x];
  const float around = in[y * width + max(x - 1, 0)] + in[y * width + min(x + 1, width - 1)] +
                       in[max(y - 1, 0) * width + x] + in[min(y + 1, height - 1) * width + x];
  out[y * width + x] = centre + rate * (around - 4 * centre);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int width = bench::sized(1500, 6000), height = bench::sized(1000, 5000), steps = 4;
  const float rate = 0.2f;
  const auto initial = bench::randomReals(width * height);
  const bench::DeviceArray<float> deviceInitial(initial), even(initial.size()), odd(initial.size());

  const dim3 block(32, 8), grid(bench::blocksFor(width, 32), bench::blocksFor(height, 8));
  bench::measure([&] {
    const float *in = deviceInitial.get();
    for (int step = 1; step <= steps; ++step) {
      float *out = step % 2 ? odd.get() : even.get();
      heatStep<<<grid, block>>>(in, out, width, height, rate);
      in = out;
    }
  });

  const auto after = [&](const auto &self, int step, int x, int y) -> double {
    x = std::clamp(x, 0, width - 1);
    y = std::clamp(y, 0, height - 1);
    if (step == 0)
      return initial[y * width + x];
    const auto before = [&](int dx, int dy) { return self(self, step - 1, x + dx, y + dy); };
    return (1 - 4.0 * rate) * before(0, 0) +
           rate * (before(-1, 0) + before(1, 0) + before(0, -1) + before(0, 1));
  };
  const auto result = even.download();
  for (const size_t at : bench::samples(result.size()))
    bench::expect(at, result[at], after(after, steps, at % width, at / width), 1e-5);
  return bench::pass();
}
