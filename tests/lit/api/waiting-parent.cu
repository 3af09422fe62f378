// A grid that waits for its child lets it start early, and tail launches still come last.
// NOT ON A GPU: CUDA does not promise that a child runs before its parent ends.
// RUN: nvcc -cudart shared -rdc=true %s -o %t
// RUN: %emulate %t

#include "../Inputs/expect.h"

__global__ void append(volatile int *digits, int digit) { *digits = *digits * 10 + digit; }

__global__ void parent(volatile int *digits) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(digits, 4);
  append<<<1, 1>>>(digits, 1);
  while (*digits == 0) {
  }
  *digits = *digits * 10 + 2;
  append<<<1, 1>>>(digits, 3);
}

int main() {
  int *digits = nullptr;
  SUCCEEDS(cudaMallocManaged(&digits, sizeof *digits));
  *digits = 0;
  parent<<<1, 1>>>(digits);
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(*digits, 1234);
}
