// Device printf with promoted scalars and a one-member struct; it returns the argument count. %.0s keeps stdout clean.
// RUN: %case
#include "Inputs/check.h"

struct Name {
  const char *text;
};
__global__ void k(int *d) {
  char zero = d[8];
  d[0] = printf("%.0d%.0s%.0lld", zero, "x", (long long)zero);
  d[1] = printf("%.0s", Name{"y"});
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {3, 1});
}
