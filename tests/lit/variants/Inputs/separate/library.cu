#include "shared.h"

__managed__ int calls;
// The other file has one of this name too.
static __device__ int own = 100;

__device__ float polynomial(float x, int degree) {
  atomicAdd(&calls, 1);
  float sum = 0.3F;
  for (int i = 0; i < degree; ++i)
    sum = sum * x + 0.7F / static_cast<float>(i + 1);
  return sum;
}

__device__ float product(float a, float b) { return a * b; }

__device__ int nextTicket() {
  static int issued;
  return own++ + 1000 * ++issued;
}

void fillFromLibrary(int *out, int divisor) { fill<<<1, 32>>>(out, divisor); }
