// One buffer is written as int, then as float, then read as int; nvcc reloads it.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *as_int, float *as_float, int *out) {
  *as_int = 1;
  *as_float = 2.0f;
  *out = *as_int;
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d, reinterpret_cast<float *>(d), d + 1);
  return expect(d, {0x40000000, 0x40000000});
}
