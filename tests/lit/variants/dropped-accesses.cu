// A check's copies also hold what only the generic kernel touches.
// RUN: %build
// RUN: %run-verify %t
// RUN: grep "addsNothing.*has given the generic kernel's results" %t.log
#include "testing.h"

constexpr int threads = 64, far = 1 << 16;

__global__ void addsNothing(unsigned *out, const unsigned char *in, unsigned divisor) {
  out[threadIdx.x] += in[threadIdx.x] / divisor;
  out[far + threadIdx.x] += 1;
}

int main() {
  unsigned *out = zeros<unsigned>(far + threads);
  addsNothing<<<1, threads>>>(out, upload(counting<unsigned char>(threads)), 1000);
  const std::vector<unsigned> sums = download(out, far + threads);
  EXPECT(sums.front() == 0 && sums.back() == 1);
}
