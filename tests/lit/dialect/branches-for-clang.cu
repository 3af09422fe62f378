// After an error in a branch for Clang or for an old GCC, every side reads the branch for g++.
// RUN: %case
// RUN: honecc -M %s | grep check.h
// RUN: honecc -E %s | not grep 'a newer g++'
// RUN: not honecc -ptx -DMISTAKE %s -o %t.ptx 2>&1 | FileCheck --implicit-check-not=error: %s

// The second architecture fails, after the first has been compiled.
// RUN: honecc -fatbin --no-compress -gencode arch=compute_80,code=compute_80 \
// RUN:   -gencode arch=compute_90,code=compute_90 %s -o %t.fatbin
// RUN: grep -a -c '^.visible .entry notForClang(' %t.fatbin | grep -x 2
#include "Inputs/check.h"

#if __GNUC__ < 7
#error "this needs a newer g++"
#endif
static_assert(__GNUC__ >= 7 && __GNUC__ < 1000, "");

// Code that takes __clang__ for Clang's own CUDA.
#if !defined(__CUDA_ARCH__)
#define LANES 0
#elif defined(__clang__)
#ifdef __cplusplus
#endif
#define LANES declaredOnlyForClang()
#else
#define LANES warpSize
#endif

#ifdef __clang__
#if __CUDA_ARCH__ == 900
#error "not for this architecture"
#endif
#else
extern "C" __global__ void notForClang() {}
#endif

// Only the host side fails, after the device side has been compiled.
#ifdef __clang__
using Factor = char;
#ifndef __CUDA_ARCH__
int unused = declaredOnlyForClang();
#endif
#else
using Factor = long;
#endif

#if defined(MISTAKE) && (defined(__clang__) || defined(__GNUC__))
// CHECK: :[[@LINE+1]]:{{.*}} error: use of undeclared identifier 'misspelt'
int mistake = misspelt;
#endif

__global__ void k(int *d, Factor factor) { d[0] = LANES * factor + sizeof(Factor); }

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d, 1000);
  return expect(d, {32008});
}
