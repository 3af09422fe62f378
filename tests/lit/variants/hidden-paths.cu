// Code whose tests, pointers or writes come into view only after folding, unrolling or inlining.
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s --implicit-check-not='generic={{[1-9]}}'
// CHECK: mean: generic=0
#include "testing.h"

__global__ void mean(int *out, const int *values, const int *starts, int rows) {
  if (const int row = threadIdx.x; row < rows) {
    int sum = 0, count = 0;
    for (int i = starts[row]; i < starts[row + 1]; ++i, ++count)
      sum += values[i];
    out[row] = count ? sum / count : -1;
  }
}

__global__ void share(unsigned *out, const unsigned *in) {
  const unsigned amount = *in;
  out[blockIdx.x] = amount + (blockIdx.x ? amount / blockIdx.x : 7);
}

struct Lists {
  struct {
    const int *values;
    size_t count;
  } lists[3];
  int used;
};

__global__ void total(int *out, Lists all) {
  for (int i = 0; i < all.used; ++i)
    if (all.lists[i].values)
      for (size_t j = 0; j < all.lists[i].count; ++j)
        *out += all.lists[i].values[j];
}

struct Pair {
  int *buffers[2];
};

__global__ void pingPong(int *out, Pair pair, int target) {
  const int before = *pair.buffers[0] + *pair.buffers[1];
  *pair.buffers[target] = before;
  *out = *pair.buffers[0] + *pair.buffers[1];
}

__global__ void roundTrip(unsigned *out, const short *in, int count) {
  if (threadIdx.x < count)
    *out = static_cast<unsigned>(static_cast<float>(*in));
}

int main() {
  int *out = zeros<int>(2), *values = upload<int>({10, 30});
  mean<<<1, 32>>>(out, values, upload<int>({0, 0, 2}), 2);
  EXPECT(download(out, 2) == (std::vector<int>{-1, 20}));

  share<<<2, 1>>>(reinterpret_cast<unsigned *>(out), reinterpret_cast<unsigned *>(values));
  EXPECT(download(out, 2) == (std::vector<int>{17, 20}));

  out = zeros<int>(1);
  total<<<1, 1>>>(out, {{{values, 2}, {nullptr, 5}, {values, 1}}, 3});
  EXPECT(download(out, 1)[0] == 50);

  pingPong<<<1, 1>>>(out, {{values, values}}, 1);
  EXPECT(download(out, 1)[0] == 40);

  roundTrip<<<1, 1>>>(reinterpret_cast<unsigned *>(out), upload<short>({-5}), 1);
  EXPECT(download(out, 1)[0] == 0);
}
