// atomicMax/atomicMin _block and _system on unsigned values with the top bit set must compare unsigned.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  unsigned *u = reinterpret_cast<unsigned *>(d);
  atomicMax_block(u, 0xfffffff0u);
  atomicMin_system(u + 1, 0xfffffff0u);
  atomicMin_block(reinterpret_cast<unsigned long long *>(d + 2), 9ull);
}

int main() {
  int *d = deviceInts({5, 5, -1, -1});
  k<<<1, 1>>>(d);
  return expect(d, {-16, 5, 9, 0});
}
