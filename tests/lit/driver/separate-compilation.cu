// Relocatable device code links in one command, through -dlink, and with nvcc's objects either way round.
// The two sources are compiled under one name.
// ON A GPU: -rdc=true %S/Inputs/scale.cu
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: cp %s kernel.cu && honecc -dc kernel.cu -o main.o
// RUN: cp %S/Inputs/scale.cu kernel.cu && honecc -rdc=true -lib kernel.cu -o libscale.a
// RUN: honecc -cudart shared main.o -L. -lscale -o implicit
// RUN: %emulate ./implicit | FileCheck %s

// RUN: honecc -dlink main.o libscale.a -o link.o
// RUN: g++ main.o link.o libscale.a -L%cuda/lib64 -L%cuda/lib -lcudart -o explicit
// RUN: %emulate ./explicit | FileCheck %s
// RUN: honecc -cudart shared main.o link.o libscale.a -o linked-twice
// RUN: %emulate ./linked-twice | FileCheck %s

// RUN: nvcc -dc %S/Inputs/scale.cu -o by-nvcc.o
// RUN: honecc -cudart shared main.o by-nvcc.o -o mixed
// RUN: %emulate ./mixed | FileCheck %s
// RUN: nvcc -cudart shared main.o libscale.a -o linked-by-nvcc
// RUN: %emulate ./linked-by-nvcc | FileCheck %s
// CHECK: result 48

// RUN: not honecc main.o -o incomplete 2>&1 | FileCheck --check-prefix=MISSING %s
// MISSING: Undefined reference to '_Z5scalei'
#include <cstdio>

extern __device__ int factor;
__device__ int scale(int value);

static __device__ int result;
static __global__ void compute(int value) { result = scale(value) + factor; }

int main() {
  compute<<<1, 1>>>(7);
  int value = 0;
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  std::printf("result %d\n", value);
}
