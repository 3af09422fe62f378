// Reorders the axes of a tensor whose rank and shape are known at run time, as a framework does.
#include "bench.h"

constexpr int maxRank = 6;

struct Layout {
  int rank;
  /// Of the result's axes, and how far a step along each goes in the source.
  int64_t sizes[maxRank], strides[maxRank];
};

__global__ void permute(const float *in, float *out, Layout layout, int64_t count) {
  const int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count)
    return;
  int64_t rest = index, source = 0;
  for (int axis = layout.rank - 1; axis >= 0; axis--) {
    source += rest % layout.sizes[axis] * layout.strides[axis];
    rest /= layout.sizes[axis];
  }
  out[index] = in[source];
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  // From (batch, token, head, feature) to (batch, head, token, feature).
  const int64_t batch = bench::sized(12, 256), tokens = 197, heads = 12, features = 64;
  const int64_t count = batch * tokens * heads * features;
  const Layout layout = {
      4, {batch, heads, tokens, features}, {tokens * heads * features, features, heads * features, 1}};
  const auto in = bench::randomReals(count);
  const bench::DeviceArray<float> deviceIn(in), deviceOut(count);

  bench::measure([&] {
    permute<<<bench::blocksFor(count, 256), 256>>>(deviceIn.get(), deviceOut.get(), layout, count);
  });

  const auto out = deviceOut.download();
  for (const size_t at : bench::samples(count)) {
    const size_t feature = at % features, token = at / features % tokens;
    const size_t head = at / features / tokens % heads, item = at / features / tokens / heads;
    bench::expect(at, out[at], in[((item * tokens + token) * heads + head) * features + feature]);
  }
  return bench::pass();
}
