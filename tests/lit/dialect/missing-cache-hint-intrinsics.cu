// Cache-hint stores and loads: __stcg, __stcs, __stwb, __ldca, __ldlu.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  __stcg(d, __ldca(d + 4) + 1);
  __stcs(d + 1, __ldlu(d + 5) + 1);
  __stwb(d + 2, 33);
}

int main() {
  int *d = deviceInts({0, 0, 0, 0, 10, 21});
  k<<<1, 1>>>(d);
  return expect(d, {11, 22, 33});
}
