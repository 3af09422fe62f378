// Tables that each lane reads at its own place leave the constant bank, and stay what the host knows by name.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s --implicit-check-not=ld.const
// RUN: honecc -arch=sm_90 -ptx %s -o - -DASKS | grep ld.const
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
// CHECK-COUNT-5: ld.global.nc

#include <cstdio>

__device__ const int primes[4] = {2, 3, 5, 7};
__constant__ const int squares[4] = {0, 1, 4, 9};
__constant__ int filled[4];
template <int first> __device__ const int powers[4] = {first, 2 * first, 4 * first, 8 * first};

__global__ void sum(int *values, int rounds) {
  static const int digits[4] = {3, 1, 4, 1};
  int x = values[threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round)
    x +=
        primes[x & 3] + squares[x >> 1 & 3] + filled[x >> 2 & 3] + powers<3>[x >> 3 & 3] + digits[x >> 4 & 3];
#ifdef ASKS
  x += __isConstant(filled + (x & 3));
#endif
  values[threadIdx.x] = x;
}

int main() {
  constexpr int threads = 64, rounds = 9, digits[4] = {3, 1, 4, 1};
  int *values, knownPrimes[4], wrong = 0;
  cudaMallocManaged(&values, threads * sizeof(int));
  cudaMemcpyFromSymbol(knownPrimes, primes, sizeof knownPrimes);
  for (int launch = 0; launch < 3; ++launch) {
    const int table[4] = {launch, 11, 3 * launch, 17};
    cudaMemcpyToSymbol(filled, table, sizeof table);
    for (int thread = 0; thread < threads; ++thread)
      values[thread] = thread;
    sum<<<1, threads>>>(values, rounds);
    cudaDeviceSynchronize();
    for (int thread = 0; thread < threads; ++thread) {
      int x = thread;
      for (int round = 0; round < rounds; ++round)
        x += knownPrimes[x & 3] + (x >> 1 & 3) * (x >> 1 & 3) + table[x >> 2 & 3] + (3 << (x >> 3 & 3)) +
             digits[x >> 4 & 3];
      wrong += values[thread] != x;
    }
  }
  std::printf("%d wrong\n", wrong);
  return wrong != 0 || cudaGetLastError() != cudaSuccess;
}
