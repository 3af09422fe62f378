// Calls have the types that they have under nvcc, and a program's own min and max win on the host.
// RUN: %case -arch=sm_80
#include "Inputs/check.h"

using namespace std;

int max(int, int) { return -1; }

__global__ void k(int *d) {
  static_assert(is_same_v<decltype(pow(1.0f, 1)), double> && is_same_v<decltype(std::pow(1.0f, 1)), double>);
  static_assert(is_same_v<decltype(pow(1.0f, 1.0f)), float>);
  static_assert(is_same_v<decltype(__reduce_add_sync(1, 1)), int>);
  // 4097 squared needs 25 bits, one more than a float has.
  d[1] = int(pow(float(d[0]), 2) + 0.5);
  // 2^40 leaves 1 when divided by 3; a remainder by way of the quotient gives 0.
  d[2] = int(__builtin_fmodf(0x1p40f * (d[0] - 4096), 3));
  d[3] = int(__vimax3_u32(d[0], -d[0], 1));
  d[4] = scalblnf(d[0] - 4097, 1L << 40) == 0;
  d[5] = __nv_bswap32(d[0]);
}

int main() {
  register int *d = deviceInts({4097});
  k<<<1, 1>>>(d);
  const bool host =
      max(1, 2) == -1 && min(1, 2) == 1 && min(-1, 2U) == 2 && min(NAN, 2.0) == 2 && isfinite(1.0f);
  return expect(d, {4097, 4097 * 4097, 1, -4097, 1, 0x01100000}) || !host;
}
