// threadIdx is a real uint3 and blockDim a real dim3: auto copies, structured bindings, sizeof.
// RUN: %case
#include "Inputs/check.h"

template <class V> __device__ int sum3(V v) { return v.x + v.y + v.z; }
__global__ void k(int *d) {
  auto t = threadIdx;
  auto [bx, by, bz] = blockIdx;
  d[t.x] = sum3(blockDim) + t.x + bx + by + bz + sizeof(threadIdx);
}

int main() {
  int *d = deviceInts();
  k<<<1, 2>>>(d);
  return expect(d, {16, 17});
}
