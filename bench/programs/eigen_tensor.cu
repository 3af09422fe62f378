// Expressions of Eigen's Tensor module: a broadcast bias, a shuffle of axes and a reduction.
#define EIGEN_USE_GPU
#include "bench.h"

#include <unsupported/Eigen/CXX11/Tensor>

template <int Rank> using View = Eigen::TensorMap<Eigen::Tensor<float, Rank>>;
template <int Rank> using Indices = Eigen::array<Eigen::Index, Rank>;

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int channels = 48, pixels = 784, batch = bench::sized(24, 640), count = channels * pixels * batch;
  const auto in = bench::randomReals(count), bias = bench::randomReals(channels);
  const bench::DeviceArray<float> deviceIn(in), deviceBias(bias), activated(count), shuffled(count);
  const bench::DeviceArray<float> devicePeaks(pixels * batch);

  Eigen::GpuStreamDevice stream;
  Eigen::GpuDevice device(&stream);
  View<3> input(deviceIn.get(), channels, pixels, batch), biases(deviceBias.get(), channels, 1, 1);
  View<3> byPixel(activated.get(), channels, pixels, batch),
      byChannel(shuffled.get(), pixels, channels, batch);
  View<2> peaks(devicePeaks.get(), pixels, batch);
  bench::measure([&] {
    byPixel.device(device) = (input + biases.broadcast(Indices<3>{1, pixels, batch})).cwiseMax(0.0f);
    byChannel.device(device) = byPixel.shuffle(Indices<3>{1, 0, 2});
    peaks.device(device) = byChannel.maximum(Indices<1>{1});
  });

  const auto result = devicePeaks.download();
  for (const size_t at : bench::samples(result.size())) {
    float peak = 0;
    for (int channel = 0; channel < channels; ++channel)
      peak = std::fmax(peak, in[at * channels + channel] + bias[channel]);
    bench::expect(at, result[at], peak);
  }
  return bench::pass();
}
