// Variables of every kind, with addresses in their initial values, before and after a reset.
// RUN: nvcc -cudart shared --default-stream per-thread %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int counter = 5;
__managed__ int result;

struct __attribute__((packed)) Unaligned {
  char tag;
  const int *entry;
};
__device__ Unaligned pointer = {'p', &table[2]};

__global__ void combine(const __grid_constant__ int4 weights, int index) {
  __shared__ char first[3];
  extern __shared__ int rest[];
  first[threadIdx.x] = 1;
  rest[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  const int *anywhere[] = {&rest[1], &counter, pointer.entry, &weights.y};
  atomicAdd(&result, *anywhere[(threadIdx.x + index) % 4] * first[2 - threadIdx.x]);
}

int main() {
  const int hundred = 100;
  EXPECT(cudaMemcpyToSymbol(table, &hundred, sizeof hundred, 2 * sizeof(int)) == cudaSuccess);
  result = 1000;
  combine<<<1, 3, 3 * sizeof(int)>>>({0, 30, 0, 0}, 1);
  finish();
  EXPECT(result == 1000 + 5 + 100 + 30);

  EXPECT(cudaDeviceReset() == cudaSuccess);
  // A new context does not promise a managed variable its first value.
  EXPECT(cudaFree(nullptr) == cudaSuccess);
  result = 0;
  combine<<<1, 3, 3 * sizeof(int)>>>({}, 0);
  finish();
  EXPECT(result == 2 + 5 + 3);
  int copy[2];
  EXPECT(cudaMemcpyFromSymbol(copy, counter, sizeof copy) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyFromSymbol(copy, counter, sizeof(int)) == cudaSuccess && copy[0] == 5);
}
