// Only one lane sets a variable before it is broadcast; the guard around the atomic must survive.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  int ticket;
  if (threadIdx.x == 0)
    ticket = atomicAdd(d, 1);
  ticket = __shfl_sync(0xffffffffu, ticket, 0);
  atomicAdd(d + 1, ticket);
}

int main() {
  int *d = deviceInts({3});
  k<<<1, 32>>>(d);
  return expect(d, {4, 96});
}
