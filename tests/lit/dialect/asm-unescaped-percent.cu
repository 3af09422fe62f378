// Inline PTX naming a special register and a local predicate with one % instead of two.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  int lane, pick;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  asm("{ .reg .pred %odd; setp.eq.s32 %odd, %1, 1; selp.s32 %0, 70, 60, %odd; }"
      : "=r"(pick)
      : "r"(lane & 1));
  d[threadIdx.x] = pick + lane;
}

int main() {
  int *d = deviceInts();
  k<<<1, 4>>>(d);
  return expect(d, {60, 71, 62, 73});
}
