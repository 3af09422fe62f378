// __reduce_max_sync and __reduce_add_sync with a run-time mask: mask and value must not be swapped.
// RUN: %case -arch=sm_80
#include "Inputs/check.h"

__global__ void k(int *d) {
  unsigned mask = __ballot_sync(0xffffffffu, threadIdx.x < 8);
  if (threadIdx.x >= 8)
    return;
  int top = __reduce_max_sync(mask, 3 * (int)threadIdx.x), sum = __reduce_add_sync(mask, (int)threadIdx.x);
  if (threadIdx.x == 0) {
    d[0] = top;
    d[1] = sum;
  }
}

int main() {
  int *d = deviceInts();
  k<<<1, 32>>>(d);
  return expect(d, {21, 28});
}
