// A function-style cast to a dependent type, without typename, inside a kernel template.
// RUN: %case
#include "Inputs/check.h"

struct Config {
  using Acc = long long;
  static constexpr int shift = 32;
};
template <class C> __global__ void k(int *d) {
  long long wide = C::Acc(d[0]) << C::shift;
  d[0] = int(wide >> 31);
}

int main() {
  int *d = deviceInts({5});
  k<Config><<<1, 1>>>(d);
  return expect(d, {10});
}
