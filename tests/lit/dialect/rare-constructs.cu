// Constructs of nvcc and of g++ that Clang's CUDA refuses.
// RUN: %case -l:libquadmath.a -Werror all-warnings -Xcompiler -Ofast
#include "Inputs/check.h"

#include <quadmath.h>
#include <stdatomic.h>

extern "C" int second(int length) {
  int values[length] = {length, 2 * length};
  char flags[length]{1};
  return values[1] + values[2] + flags[0] + flags[1];
}
int alias(int) __attribute__((alias("second")));

__attribute__((target_clones("avx2", "default"))) int next(int value) { return value + 1; }

#if defined(__clang__)
#if !__has_feature(cxx_thread_local)
#warning "the device side does not see the host's features"
#endif
#endif

template <int N> struct Immediate {
  __host__ __device__ constexpr operator int() const { return N; }
};
template <int N> __device__ int shift(int value, Immediate<N> by) {
  asm("shl.b32 %0, %0, %1;" : "+r"(value) : "n"(by));
  return value;
}

template <class T, int N> __device__ __local_maxnreg__(32) T times(T value);
template <class T, int N> __device__ T times<T, N>(T value) { return value * N; }

// nvcc takes these calls from the host with --expt-relaxed-constexpr.
constexpr __device__ int twice(int value) { return 2 * value; }
struct Width {
  __device__ constexpr int of(int value) const { return value + 4; }
};
int widthOf(int value) { return Width().of(twice(value)); }

struct Cell {
  Cell() {}
  int values[2];
};

__global__ void k(__constant__ int *d, __device__ const char *text) {
  __shared__ Cell cell;
  cell.values[threadIdx.x] = gridDim.y + threadIdx.x;
  __syncthreads();
  d[threadIdx.x] = shift(cell.values[1 - threadIdx.x], Immediate<4>());
  d[2] = sizeof(void) + 2 * (d != '\0') + 4 * ('\0' == text);
  d[3] = times<int, 2>(warpSize);
}

int main(int count, char **) {
  const auto allocate = &cudaMalloc<double>;
  double *real = nullptr;
  int *d = deviceInts();
  k<<<{1, 3}, {2}>>>(d, nullptr);
  return expect(d, {64, 48, 7, 64}) || allocate(&real, 8) != cudaSuccess || alias(3) != 7 ||
         widthOf(count) != 6 || sqrtq(next(count + 2)) != 2;
}
