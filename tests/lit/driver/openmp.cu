// Host code really runs in parallel, also when the link names only libgomp.
// RUN: honecc -c -Xcompiler -fopenmp %s -o %t.o
// RUN: honecc -Xcompiler -fopenmp %t.o -o %t && %t | FileCheck %s
// RUN: honecc %t.o -lgomp -o %t && %t | FileCheck %s
// CHECK: 3 threads, sum of numbers 3
#include <cstdio>
#ifdef _OPENMP
#include <omp.h>
#endif

int main() {
  int threads = 0, numbers = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads, numbers)
  {
    threads += 1;
    numbers += omp_get_thread_num();
  }
  std::printf("%d threads, sum of numbers %d\n", threads, numbers);
}
