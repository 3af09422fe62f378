// Prices European call options: logarithms, exponentials, roots and divisions, and no loop.
#include "bench.h"

__global__ void price(const float *spots, const float *strikes, const float *years, float *calls, float rate,
                      float volatility, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  const float deviation = volatility * sqrtf(years[i]);
  const float d1 =
      (logf(spots[i] / strikes[i]) + (rate + volatility * volatility / 2) * years[i]) / deviation;
  calls[i] = spots[i] * normcdff(d1) - strikes[i] * expf(-rate * years[i]) * normcdff(d1 - deviation);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int count = bench::sized(1000000, 20000000);
  const float rate = 0.03f, volatility = 0.25f;
  const auto spots = bench::randomReals(count, 5.0f, 50.0f), strikes = bench::randomReals(count, 5.0f, 50.0f);
  const auto years = bench::randomReals(count, 0.25f, 5.0f);
  const bench::DeviceArray<float> deviceSpots(spots), deviceStrikes(strikes), deviceYears(years),
      deviceCalls(count);

  bench::measure([&] {
    price<<<bench::blocksFor(count, 128), 128>>>(deviceSpots.get(), deviceStrikes.get(), deviceYears.get(),
                                                 deviceCalls.get(), rate, volatility, count);
  });

  const auto calls = deviceCalls.download();
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  for (const size_t i : bench::samples(count)) {
    const double time = years[i], deviation = volatility * std::sqrt(time),
                 present = strikes[i] * std::exp(-rate * time);
    const double d1 = std::log(spots[i] / present) / deviation + deviation / 2;
    bench::expect(i, calls[i], spots[i] * normal(d1) - present * normal(d1 - deviation), 1e-4);
  }
  return bench::pass();
}
