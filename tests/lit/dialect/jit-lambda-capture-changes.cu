// One lambda type is launched many times with one captured value, then with others; a cache must key on captures.
// RUN: %case --extended-lambda
#include "Inputs/check.h"

template <class F> __global__ void k(F f) { f(); }
void add(int *slot, int step) {
  k<<<1, 1>>>([=] __device__() { *slot += step; });
}

int main() {
  int *d = deviceInts();
  for (int i = 0; i < 200; i++)
    add(d, 3);
  add(d + 1, 4);
  add(d + 2, 3);
  return expect(d, {600, 4, 3});
}
