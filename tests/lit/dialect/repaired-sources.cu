// Launches with split chevrons and a missing `template` build in silence, and true errors keep their lines.
// RUN: honecc -cudart shared %s -o %t 2>&1 | count 0
// RUN: %emulate %t
// RUN: not honecc -c -DBROKEN %s -o %t.o 2>&1 | FileCheck --implicit-check-not=error: %s
// clang-format off
#include "Inputs/check.h"

struct Source {
  template <int N> __device__ int get() const { return N; }
};
template <class T> int operator<<(Source, T shift) { return 1 << shift; }

template <class T> __global__ void k(int *d, T source) { atomicAdd(d, source.get<5>()); }

#define LAUNCH(threads) k << <1, threads >> > (d, Source())

int main() {
  int *d = deviceInts();
  k<Source> << < 1, 8 >> 1 >> > (d, Source());
  k<<<1, operator<< <int>(Source(), 1) >> >(d, Source());
  LAUNCH(1);
#ifdef BROKEN
  // CHECK: repaired-sources.cu:[[@LINE+1]]:{{.*}} error: expected expression
  int unfinished = ;
#endif
  return expect(d, {35});
}
