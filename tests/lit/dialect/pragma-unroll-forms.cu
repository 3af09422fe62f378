// Unroll counts that are zero, negative or partly parenthesised, and a pragma that precedes no loop.
// RUN: %case
#include "Inputs/check.h"

template <int N> __global__ void k(int *d) {
  int n = d[0], s = 0;
#pragma unroll 0
  for (int i = 0; i < n; i++)
    s += 1;
#pragma unroll(N) / 2
  for (int i = 0; i < n; i++)
    s += 10;
#pragma unroll(N - 5)
  for (int i = 0; i < n; i++)
    s += 100;
#pragma unroll
  d[0] = s;
}

int main() {
  int *d = deviceInts({5});
  k<4><<<1, 1>>>(d);
  return expect(d, {555});
}
