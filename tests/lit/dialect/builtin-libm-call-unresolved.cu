// __builtin_ forms of libm functions, as used by standard-library headers, in device code.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  double x = d[0];
  d[0] = (int)__builtin_logb(x);
  d[1] = (int)__builtin_scalbn(x, 2);
}

int main() {
  int *d = deviceInts({100});
  k<<<1, 1>>>(d);
  return expect(d, {6, 400});
}
