// Thousands of launches of a few blocks each. The host's cost of a launch is all that counts, and Hone adds
// to it.
#include "bench.h"

__global__ void relax(float *state, const float *target, float rate, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    state[i] += rate * (target[i] - state[i]);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int count = 500, launches = bench::sized(2000, 4000);
  const float rate = 0.001f;
  const auto target = bench::randomReals(count);
  const bench::DeviceArray<float> deviceTarget(target), deviceState(count);

  bench::measure([&] {
    CUDA(cudaMemsetAsync(deviceState.get(), 0, deviceState.bytes()));
    for (int launch = 0; launch < launches; ++launch)
      relax<<<bench::blocksFor(count, 128), 128>>>(deviceState.get(), deviceTarget.get(), rate, count);
  });

  const auto state = deviceState.download();
  for (int i = 0; i < count; ++i)
    bench::expect(i, state[i], target[i] * (1 - std::pow(1.0 - rate, launches)), 1e-4);
  return bench::pass();
}
