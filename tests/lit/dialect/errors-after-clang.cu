// An error that only LLVM, ptxas or nvlink finds has a source line too.
// RUN: not honecc -c -DUNDEFINED %s -o %t.o 2>&1 | FileCheck --check-prefix=UNDEFINED %s
// RUN: not honecc -cubin -G -DUNDEFINED %s -o %t.o 2>&1 | FileCheck --check-prefix=UNDEFINED %s
// RUN: not honecc -dlink -rdc=true -DUNDEFINED %s -o %t.o 2>&1 | FileCheck --check-prefix=LINK %s
// RUN: not honecc -c -DSHARED %s -o %t.o 2>&1 | FileCheck --check-prefix=SHARED %s
// RUN: not honecc -c -DIMMEDIATE %s -o %t.o 2>&1 | FileCheck --check-prefix=IMMEDIATE %s

__device__ int missing(int);

// SHARED: errors-after-clang.cu:[[@LINE+1]]: error: ptxas: Entry function 'kernel(int*)' uses too much shared data
__global__ void kernel(int *d) {
#if defined(UNDEFINED)
  // LINK: errors-after-clang.cu:[[@LINE+2]]: error: no file defines 'missing(int)' for the device
  // UNDEFINED: errors-after-clang.cu:[[@LINE+1]]: error: ptxas: Unresolved extern function 'missing(int)'
  d[1] = missing(1);
#elif defined(SHARED)
  __shared__ int large[100000];
  large[d[0]] = 1;
  __syncthreads();
  d[1] = large[d[2]];
#else
  // IMMEDIATE: errors-after-clang.cu:[[@LINE+1]]: error: constraint 'n' expects an integer constant
  asm volatile("bar.sync %0;" ::"n"(d[0]));
#endif
}
