// __builtin_ forms of libm functions, as used by standard-library headers, in device code.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  double x = d[0];
  d[0] = (int)__builtin_logb(x);
  d[1] = (int)__builtin_scalbn(x, 2);
  d[2] = __builtin_lround(x / 40) + __builtin_lroundf(x / 8);
  d[3] = __builtin_lrint(x / 40) + __builtin_lrintf(x / 8);
}

int main() {
  int *d = deviceInts({100});
  k<<<1, 1>>>(d);
  return expect(d, {6, 400, 16, 14});
}
