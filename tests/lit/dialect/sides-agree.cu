// What only one side sees changes no kernel's name, no layout and no variable.
// RUN: %case --extended-lambda -std=c++20 -O0 -Xcompiler -Wno-format,-mpopcnt,-fPIC 2>&1 | FileCheck %s
// RUN: %case --extended-lambda -std=c++20 -O2 -Xcompiler -Wno-format -rdc=true 2>&1 | FileCheck %s
// CHECK-NOT: warning
// CHECK: 1 2.5 2
#include "Inputs/check.h"

#include <cfloat>
#include <cstdarg>
#include <cstddef>
#include <nv/target>

template <class F> __global__ void apply(F f) { f(); }

template <class T> void launchLambdas(T *d) {
  NV_IF_TARGET(NV_IS_HOST, (auto flush = [] { std::fflush(stdout); }; flush();))
  apply<<<1, 1>>>([=] __device__ { d[0] = 1; });
  apply<<<1, 1>>>([=] __host__ __device__ { d[1] = 2; });
  [&] { apply<<<1, 1>>>([=] __device__ { d[2] = 3; }); }();
  [&] { apply<<<1, 1>>>([=] __device__ { d[3] = 4; }); }();
#ifdef __CUDA_ARCH__
  const auto twin = [=] __device__ { d[4] = 5; };
#else
  const auto twin = [=] __device__ { d[4] = 0; };
#endif
  apply<<<1, 1>>>(twin);
}

struct Job {
  int count;
  alignas(std::max_align_t) unsigned char payload[16];
  long double unread;
  va_list arguments;
  int last;
#ifndef __CUDA_ARCH__
  const char *label;
#endif
};

constexpr int features = 0
#ifdef __OPTIMIZE__
                         | 1
#endif
#ifdef __NO_INLINE__
                         | 2
#endif
#ifdef __POPCNT__
                         | 4
#endif
#ifdef __PIE__
                         | 8
#endif
    ;

__global__ void layouts(Job job, int *d) {
  for (const int value : {int(job.payload[0]), job.last, features, __BIGGEST_ALIGNMENT__, LDBL_MANT_DIG})
    *d++ = value;
}

struct Sum {
  char tag;
  long double total;
};
__device__ long double weights[] = {0.5L, -1.5L, 2};

__device__ __noinline__ Sum add(Sum sum, long double term) { return {sum.tag, sum.total + term}; }

__global__ void longDoubles(int *d, int count) {
  Sum sum{1, 0.25f};
  long double copies[3];
  memcpy(copies, weights, sizeof weights);
  for (int i = 0; i < count; ++i)
    sum = add(sum, copies[i] < 0 ? -copies[i] : copies[i] * i);
  d[0] = 4 * sum.total;
  d[1] = __builtin_signbitl(copies[count - 2]) + 2 * __builtin_fabsl(copies[1]);
  // As under nvcc, the precision is a double's.
  d[2] = sum.total + 0x1p-58L == sum.total;
  printf("%d %.1f %d\n", sum.tag, weights[0] + weights[2], 2);
}

__device__ const int primes[] = {2, 3, 5};
__device__ const int large[20000] = {7};
namespace {
__device__ int setByHost = 1;
}

__global__ void variables(int *d, int at) { *d = primes[at] + large[at] + setByHost; }

int main() {
  int *lambdas = deviceInts(), *sizes = deviceInts(), *reals = deviceInts(), *total = deviceInts(),
      copy[3] = {};
  launchLambdas(lambdas);
  layouts<<<1, 1>>>({.payload = {77}, .last = 9}, sizes);
  longDoubles<<<1, 1>>>(reals, 3);
  cudaMemcpyFromSymbol(copy, primes, sizeof copy);
#ifndef __CUDA_ARCH__
  cudaMemcpyToSymbol(setByHost, &copy[2], sizeof(int));
#endif
  variables<<<1, 1>>>(total, 0);
  return expect(lambdas, {1, 2, 3, 4, 5}) ||
         expect(sizes, {77, 9, features, __BIGGEST_ALIGNMENT__, LDBL_MANT_DIG}) ||
         expect(reals, {23, 4, 1}) || expect(total, {14});
}
