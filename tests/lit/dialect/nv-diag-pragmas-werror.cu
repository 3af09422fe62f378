// nv_diag_suppress silences a narrowing and an unused-variable diagnostic under warnings-as-errors.
// RUN: %case -Werror all-warnings
#include "Inputs/check.h"

struct Extent {
  unsigned n;
};
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177
#pragma nv_diag_suppress 2361
__global__ void k(int *d) {
  int spare;
  Extent x{d[0]};
  d[0] = x.n + 1;
}
#pragma nv_diagnostic pop

int main() {
  int *d = deviceInts({12});
  k<<<1, 1>>>(d);
  return expect(d, {13});
}
