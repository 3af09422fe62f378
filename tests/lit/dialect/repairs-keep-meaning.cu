// Hone edits a macro or template that Clang refuses for a pointer. Its other uses mean what they did.
// RUN: %case -w
// RUN: not honecc -c -DREFUSED %s -o %t.o 2>&1 | FileCheck --implicit-check-not=error: %s
#include "Inputs/check.h"

#define IS_POSITIVE(x) ((x) > 0)
#define IS_NEGATIVE(x) (0 > x)
#define TWICE(x) (x + x)
#define IS_SET(x) ((x) > 0)
#define LENGTH_IF(condition) ((condition) ? sizeof(#condition) - 1 : 0)

template <class T> __device__ int asInt(T x) { return (int)x; }
template <class T> __device__ T *advance(T *p) { return ++p + 1; }

struct Bits {
  int small : 4;
};

__global__ void k(int *d, int size, float real) {
  Bits bits{-1};
  d[0] = IS_POSITIVE(d) + 2 * IS_POSITIVE(size) + 4 * IS_POSITIVE(bits.small) + 8 * IS_POSITIVE(0.5f);
  d[1] = (asInt(d) & 3) + asInt(real);
  d[2] = (char *)advance((void *)d) - (char *)d + 10 * (advance(d) - d);
  d[3] = IS_NEGATIVE(d) + 2 * IS_NEGATIVE(size);
  d[4] = LENGTH_IF(d > 0);
  d[5] = TWICE(IS_SET(d)) + 4 * TWICE(IS_SET(size));
}

#ifdef REFUSED
// CHECK: error: cast from pointer to smaller type
// CHECK: note: cast the pointer to uintptr_t first
#define AS(T, x) ((T)(x))
__device__ int truncated(int *p) { return AS(int, p); }

// CHECK: error: ordered comparison between pointer and zero
#define NEXT_OR_NULL(p) (p > 0 ? p + 1 : 0)
__device__ size_t next(int *p) { return (size_t)NEXT_OR_NULL(p); }
#endif

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d, -5, -7.5f);
  return expect(d, {9, -7, 22, 2, 5, 2});
}
