#include <cstdio>
#include <cuda/std/utility>

#if defined(__CUDACC__) || !defined(__NVCC__)
#error "C++ files go to the host compiler, with nvcc's macros"
#endif

void print(int value) { std::printf("value %d\n", cuda::std::move(value)); }
