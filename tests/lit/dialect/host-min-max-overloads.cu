// Unqualified min/max in host code (mixed and 64-bit types) used to size a launch.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d, long long big) {
  atomicAdd(d, 1);
  if (threadIdx.x == 0)
    d[1] = (int)(max(big, 5LL) >> 33);
}

int main() {
  int *d = deviceInts();
  int threads = min(100, max(24u, 3));
  k<<<1, threads>>>(d, max(1LL << 35, 9LL));
  return expect(d, {24, 4});
}
