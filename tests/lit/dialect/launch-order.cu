// A launch evaluates its configuration first and its arguments from the right, and device code from the left.
// RUN: %case
// RUN: %case -O2 -rdc=true
#include "Inputs/check.h"

__host__ __device__ int draw(int &state) { return ++state; }
__host__ __device__ int pack(int a, int b) { return 10 * a + b; }
__host__ __device__ int drawTwo() {
  int state = 0;
  return pack(draw(state), draw(state));
}

__global__ void k(int *d, int a, int b) {
  d[0] = gridDim.x, d[1] = blockDim.x, d[2] = pack(a, b), d[3] = drawTwo();
}

// The file's kernels are registered before its variables are initialised.
int *const early = deviceInts();
const bool launchedEarly = (k<<<1, 1>>>(early, 0, 0), expect(early, {1, 1}) == 0);

int main() {
  int *d = deviceInts(), state = 0;
  k<<<draw(state), draw(state)>>>(d, draw(state), draw(state));
  return expect(d, {2, 1, 43, 12}) || drawTwo() != 21 || !launchedEarly;
}
