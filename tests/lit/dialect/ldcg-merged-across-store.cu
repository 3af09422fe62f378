// Two __ldcg loads of one address with a store between them must not be merged.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  int before = __ldcg(d);
  d[0] = before + 5;
  __syncthreads();
  d[1] = __ldcg(d);
}

int main() {
  int *d = deviceInts({1});
  k<<<1, 1>>>(d);
  return expect(d, {6, 6});
}
