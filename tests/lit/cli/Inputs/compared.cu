#include <cstdio>
#include <unistd.h>

__global__ void work(int *out, int divisor) {
  int value = threadIdx.x;
  for (int i = 1; i <= 16; ++i)
    value = (value + i) % (divisor + i);
  out[threadIdx.x] = value;
}

/// Too many sums for the registers that a test allows.
template <class Function> __global__ void crowded(int *out, Function function) {
  int values[40];
#pragma unroll
  for (int i = 0; i < 40; ++i)
    values[i] = out[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 40; ++i)
    out[threadIdx.x * 40 + i] = function(values[i], values[39 - i]);
}

int main(int argc, char **argv) {
  int divisor = 7, *out = nullptr;
  if (argc > 1 && std::scanf("%d", &divisor) != 1)
    return 3;
  cudaMallocManaged(&out, 64 * 40 * sizeof *out);
  work<<<1, 64>>>(out, divisor);
  crowded<<<1, 64>>>(out, [] __device__(int a, int b) { return a * b + 1; });
  cudaDeviceSynchronize();
  std::printf("process %d\nresult %d\n", getpid(), out[5]);
#if defined(DIFFER) && defined(__HONE__)
  std::puts("one more");
#endif
#if defined(DIFFER) && !defined(__NVCC__)
#error this needs nvcc
#endif
}
