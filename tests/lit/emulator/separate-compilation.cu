// The PTX of several objects is linked: external names are shared, and static ones are not.
// RUN: nvcc -cudart shared -rdc=true %s %S/Inputs/other-object.cu -o %t && %emulate %t

#include "Inputs/managed.cuh"

extern __device__ int total;
extern __constant__ int factor;
__device__ int scaled(int value);

static __device__ int own = 1;

__global__ void accumulate() { total += scaled(own++) + factor; }

int main() {
  accumulate<<<1, 1>>>();
  finish();
  int result = 0;
  EXPECT(cudaMemcpyFromSymbol(&result, total, sizeof result) == cudaSuccess);
  EXPECT(result == 1000 + (1 * 3 + 20) + 3);
}
