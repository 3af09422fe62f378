// A copy, which memory bandwidth bounds. No compiler can win here.
#include "bench.h"

__global__ void copy(const float4 *in, float4 *out, size_t count) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    out[i] = in[i];
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const size_t count = bench::sized(1 << 21, 1 << 24);
  const auto in = bench::randomReals(4 * count);
  const bench::DeviceArray<float> deviceIn(in), deviceOut(in.size());

  bench::measure([&] {
    copy<<<bench::blocksFor(count, 256), 256>>>(reinterpret_cast<const float4 *>(deviceIn.get()),
                                                reinterpret_cast<float4 *>(deviceOut.get()), count);
  });

  bench::expect(0, deviceOut.download() == in, true);
  return bench::pass();
}
