// Moving averages of series whose length, window and place differ at every launch, so no value can be folded.
#include "bench.h"

__global__ void movingAverage(const float *series, float *averages, int count, int window) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  float sum = 0;
  for (int j = 0; j < window; j++)
    sum += series[i + j];
  averages[i] = sum / window;
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int longest = bench::sized(200000, 4000000), launches = 16, widest = 4 + 3 * launches, slack = 1000;
  const auto series = bench::randomReals(longest + widest + slack);
  const bench::DeviceArray<float> deviceSeries(series), deviceAverages(longest);

  int count = longest, start = 0, window = 0;
  bench::measure([&] {
    for (int launch = 0; launch < launches; ++launch) {
      count = count > longest / 2 ? count - 1 - bench::randomBits() % 64 : longest;
      start = bench::randomBits() % slack;
      window = 4 + 3 * launch + bench::randomBits() % 3;
      movingAverage<<<bench::blocksFor(count, 256), 256>>>(deviceSeries.get() + start, deviceAverages.get(),
                                                           count, window);
    }
  });

  const auto averages = deviceAverages.download();
  for (const size_t at : bench::samples(count)) {
    double sum = 0;
    for (int j = 0; j < window; ++j)
      sum += series[start + at + j];
    bench::expect(at, averages[at], sum / window, 1e-5);
  }
  return bench::pass();
}
