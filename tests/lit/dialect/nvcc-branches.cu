// A library that tells Clang's CUDA from nvcc's takes its branch for nvcc, and what it writes there works.
// RUN: %case -arch=sm_90
// RUN: honecc -U__CUDA__ -ptx %s -o - | FileCheck %s
#include "Inputs/check.h"

#include <cpuid.h>

#if defined(__CUDA__) || defined(__NVPTX__) || defined(__PTX__) || !defined(__NVCC__)
#error not nvcc
#endif

// clang-format off
#define UNROLL #pragma unroll
#define UNROLL_NOT # pragma unroll 1
// clang-format on

struct alignas(64) Descriptor {
  char bytes[128];
};

__global__ void where(const __grid_constant__ Descriptor descriptor, int *d) {
  asm volatile("{ .reg .pred p; isspacep.local p, %1; selp.s32 %0, 1, 2, p; }" : "=r"(*d) : "l"(&descriptor));
}

// CHECK-LABEL: .entry loops
// CHECK-COUNT-3: atom.{{.*}}add
// CHECK: "nounroll"
// CHECK: atom.{{.*}}max
// CHECK-NOT: atom
extern "C" __global__ void loops(int *d) {
  UNROLL
  for (int i = 0; i < 3; ++i)
    d[1] += atomicAdd(d, 1);
  UNROLL_NOT
  for (int i = 0; i < 3; ++i)
    d[1] += atomicMax(d, i);
}

int main() {
  int *d = deviceInts();
  where<<<1, 1>>>(Descriptor{}, d);
  loops<<<1, 1>>>(d + 1);
  return expect(d, {2, 3, 12});
}
