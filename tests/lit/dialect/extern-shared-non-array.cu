// An extern __shared__ declaration of a struct (not an unsized array), whole-program mode.
// RUN: %case
#include "Inputs/check.h"

struct Scratch {
  int lane[4];
};
extern __shared__ Scratch pad;
__global__ void k(int *d) {
  pad.lane[threadIdx.x] = threadIdx.x + 50;
  __syncthreads();
  d[threadIdx.x] = pad.lane[(threadIdx.x + 1) % 4];
}

int main() {
  int *d = deviceInts();
  k<<<1, 4, sizeof(Scratch)>>>(d);
  return expect(d, {51, 52, 53, 50});
}
