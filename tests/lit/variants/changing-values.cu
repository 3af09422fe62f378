// Only useful facts enter the key, a value that keeps changing is left dynamic, and variants are bounded.
// RUN: %build
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// CHECK: addSeed: generic=0 specialized=50 variants=1;
// CHECK: churn: generic={{[0-9]+}} specialized={{[0-9]+}} variants={{[1-8]}};
// CHECK: step: generic=0 specialized=50 variants=4;
// LOG: step({{.*}}: compiling for {{.*}}arg1=7 arg2<2147483648 {{.*}}block.x=64
#include "testing.h"

__global__ void addSeed(int *out, int n, int seed, float scale) {
  if (threadIdx.x < n)
    out[threadIdx.x] = seed + static_cast<int>(scale * threadIdx.x);
}

__global__ void step(int *out, int period, int time) {
  if (threadIdx.x < time)
    out[threadIdx.x] += threadIdx.x % period;
}

__global__ void churn(int *out, int a, int b, int c) {
  const int i = threadIdx.x + 100;
  out[threadIdx.x] = i / a + i / b + i / c;
}

int main() {
  int *out = zeros<int>(64);
  for (int time = 0; time < 50; ++time)
    step<<<1, 64>>>(out, 7, time);
  const auto sums = download(out, 64);
  for (int i = 0; i < 64; ++i)
    EXPECT(sums[i] == (i < 49 ? (49 - i) * (i % 7) : 0));

  for (int seed = 0; seed < 50; ++seed) {
    addSeed<<<1, 64>>>(out, 60, seed, seed);
    EXPECT(download(out, 64)[2] == 3 * seed);
  }

  for (int i = 0; i < 200; ++i) {
    const int a = 1 + i % 3, b = 1 + i / 3 % 3, c = (i & 1 ? -1 : 1) * (1 + i / 9);
    churn<<<1, 1 + i % 5>>>(out, a, b, c);
    EXPECT(download(out, 1)[0] == 100 / a + 100 / b + 100 / c);
  }
}
