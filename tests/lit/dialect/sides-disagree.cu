// A difference between the sides that would run the wrong code or pass the wrong bytes is an error.
// RUN: not honecc -c --extended-lambda -DWRONG %s -o %t.o 2>&1 | FileCheck --implicit-check-not=error: %s

// One that a program may live with, as under nvcc, is not.
// RUN: %case --extended-lambda 2>&1 | FileCheck --check-prefix=LIVES --implicit-check-not=warning: %s
#include "Inputs/check.h"

template <class F> __global__ void apply(F f) { f(); }

struct Cell {
  int first;
#ifdef __CUDA_ARCH__
  short scratch;
#else
  double note;
#endif
  // CHECK-DAG: sides-disagree.cu:[[@LINE+2]]:7: error: 'cell.last' has bytes 16 to 19 on the host but bytes 8 to 11 on sm_75
  // CHECK-DAG: sides-disagree.cu:[[@LINE+1]]:7: error: 'shared.last' has bytes 16 to 19
  int last;
};
__device__ Cell shared;

#ifdef WRONG
__global__ void readLast(Cell cell, int *d) { *d = cell.last + shared.last; }

void passCell(int *d, Cell cell) {
  cudaMemcpyToSymbol(shared, &cell, sizeof cell);
  readLast<<<1, 1>>>(cell, d);
}

void capture(int *d, int bonus) {
  // CHECK-DAG: sides-disagree.cu:[[@LINE+1]]:{{.*}} error: 'f.bonus' is captured for sm_75 but not for the host
  apply<<<1, 1>>>([=] __device__ {
    *d = 1;
#ifdef __CUDA_ARCH__
    *d += bonus;
#endif
  });
}

void shift(int *d) {
#ifndef __CUDA_ARCH__
  // CHECK-DAG: sides-disagree.cu:[[@LINE+1]]:{{.*}} error: the device would run the lambda of {{.*}}:[[@LINE+3]] in
  apply<<<1, 1>>>([=] __device__ { *d = 1; });
#endif
  apply<<<1, 1>>>([=] __device__ { *d = 2; });
}
// CHECK-DAG: warning: only the host side has

#else
template <class T> __global__ void readFirst(T cell, int *d) { *d = cell.first; }

int main(int count, char **) {
  int *d = deviceInts();
  const Cell cell{7};
  readFirst<<<1, 1>>>(cell, d);
  apply<<<1, 1>>>([d, copy = cell] __device__ { d[1] = copy.first; });
#ifndef __CUDA_ARCH__
  struct Other {
    int first;
  };
  // LIVES: sides-disagree.cu:[[@LINE+2]]:{{.*}} warning: only the host side has 'readFirst<Other>', so a launch will fail
  if (count > 1)
    readFirst<<<1, 1>>>(Other{}, d);
#endif
  return expect(d, {7, 7});
}
#endif
