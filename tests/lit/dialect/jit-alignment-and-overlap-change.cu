// A kernel made hot on aligned, disjoint buffers is then given misaligned, overlapping ones.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *to, const int *from) {
  for (int i = 0; i < 4; i++)
    to[i] = from[i] + 1;
}

int main() {
  int *d = deviceInts();
  int *zeros = nullptr;
  cudaMalloc(&zeros, 16);
  cudaMemset(zeros, 0, 16);
  for (int i = 0; i < 200; i++)
    k<<<1, 1>>>(d, zeros);
  k<<<1, 1>>>(d + 1, d);
  return expect(d, {1, 2, 3, 4, 5});
}
