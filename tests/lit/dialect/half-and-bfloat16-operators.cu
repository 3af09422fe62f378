// __half, __half2 and bfloat16 operators, comparisons and atomicAdd.
// RUN: %case -arch=sm_80
#include "Inputs/check.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void k(int *d) {
  __half a = d[0], b = 0.5f;
  __half2 p = __halves2half2(a, b) * __float2half2_rn(4.f);
  __nv_bfloat16 c = d[0];
  __half *cell = reinterpret_cast<__half *>(d + 8);
  atomicAdd(cell, a);
  d[0] = (int)(a / b + a);
  d[1] = (int)(p.x + p.y) + (a > b);
  d[2] = (int)(c * c);
  d[3] = (int)atomicAdd(cell, b);
}

int main() {
  int *d = deviceInts({3});
  k<<<1, 1>>>(d);
  return expect(d, {9, 15, 9, 3});
}
