// What nvcc and g++ let pass and Clang does not, also with CRLF, a byte order mark and Latin-1 comments.
// RUN: %case -w
// RUN: (printf '\357\273\277// caf\351\n' && cat %s) | sed 's/$/\r/' > %t.saved.cu
// RUN: %emulate %t.saved.cu -w -I %S
// clang-format off
#include "Inputs/check.h"

struct Counter {
  int count = 100;
  __device__ ~Counter() { count = -1; }
};

#define UNROLL _Pragma("unroll")
#define AT(base, bytes) *(int *)(base + bytes)

template <class T> __global__ void k(void *d) {
  __shared__ T one, many[2][2];
  __device__ __shared__ int plain;
  one.count = 1;
  many[1][1].count = plain = 2;
  __syncthreads();
  AT(d, 0) = one.count + many[1][1].count + plain;
  d += 4;
  void *start = d++;
  *(int *)start = d - start;
  const float half = 0.5f;
  int sized[int(8 * half)];
  AT(start, 4) = sizeof sized + (unsigned)start % 4 + (start > 0);
  UNROLL
  int sum = 0;
#pragma unroll
#pragma unroll 2
  for (int i = 0; i < 4; ++i)
    sum += i;
  asm volatile("st.u32 [%1], %0;" :: "r"(sum) "l"(start + 8) : "memory");
}

__device__ int countOf(const Counter *counter) {
  if (!counter)
    return;
  return counter->count;
}

__global__ void warnedOf(int *d) { *d = countOf(&Counter()) + (3 < *d < 2); }

int dirtyStack(int n) {
  volatile int junk[n * 8];
  for (int i = 0; i < n * 8; ++i)
    junk[i] = -1;
  return 0;
}

int sumOfZeroed(int n) {
  int values[n] = {0}, rows[n][2] = {};
  return values[n - 1] + rows[n - 1][1];
}

int main(int count, char **) {
  int *d = deviceInts();
  k<Counter><<<1, 1>>>(d);
  warnedOf<<<1, 1>>>(d + 4);
  return expect(d, {5, 1, 17, 6, 101}) || dirtyStack(count + 20) || sumOfZeroed(count + 20);
}
