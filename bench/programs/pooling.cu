// Max pooling, with its window, stride and padding given at run time.
#include "bench.h"

#include <cfloat>

__global__ void maxPool(const float *in, float *out, int total, int inSize, int outSize, int window,
                        int stride, int padding) {
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < total; index += blockDim.x * gridDim.x) {
    const int left = index % outSize * stride - padding, top = index / outSize % outSize * stride - padding;
    const float *plane = in + index / outSize / outSize * inSize * inSize;
    float best = -FLT_MAX;
    for (int y = max(top, 0); y < min(top + window, inSize); y++)
      for (int x = max(left, 0); x < min(left + window, inSize); x++)
        best = fmaxf(best, plane[y * inSize + x]);
    out[index] = best;
  }
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int planes = bench::sized(4, 64) * 64, inSize = 112, window = 3, stride = 2, padding = 1;
  const int outSize = (inSize + 2 * padding - window) / stride + 1, total = planes * outSize * outSize;
  const auto in = bench::randomReals(planes * inSize * inSize);
  const bench::DeviceArray<float> deviceIn(in), deviceOut(total);

  bench::measure([&] {
    maxPool<<<bench::blocksFor(total, 512), 512>>>(deviceIn.get(), deviceOut.get(), total, inSize, outSize,
                                                   window, stride, padding);
  });

  const auto out = deviceOut.download();
  for (const size_t at : bench::samples(total)) {
    float best = -FLT_MAX;
    for (int tap = 0; tap < window * window; ++tap) {
      const size_t x = at % outSize * stride + tap % window - padding;
      const size_t y = at / outSize % outSize * stride + tap / window - padding;
      if (x < inSize && y < inSize)
        best = std::fmax(best, in[(at / outSize / outSize * inSize + y) * inSize + x]);
    }
    bench::expect(at, out[at], best);
  }
  return bench::pass();
}
