// A reset that Hone does not see takes the context, and its flags in the host's memory, from a launch that repeats.
// RUN: %build
// RUN: %run-eager %t
// RUN: grep -c 'loaded .* with 32 bytes of divisors' %t.log | grep 2
// ON A GPU: -I %S/Inputs
#include "testing.h"

#include <dlfcn.h>

__constant__ int divisors[8] = {3, 5, 7, 9, 11, 13, 15, 17};
__device__ int sums[128];

__global__ void divide() {
  int sum = 0;
  for (const int divisor : divisors)
    sum += (threadIdx.x + 1000) / divisor;
  sums[threadIdx.x] = sum;
}

int main() {
  for (int round = 0; round < 2; ++round) {
    for (int launch = 0; launch < 10; ++launch)
      divide<<<1, 128>>>();
    int first = 0;
    CUDA(cudaMemcpyFromSymbol(&first, sums, sizeof first));
    EXPECT_EQ(first, 1076);
    CUDA(reinterpret_cast<decltype(&cudaDeviceReset)>(dlsym(RTLD_DEFAULT, "cudaDeviceReset"))());
  }
}
