// The common directives work on a link line that has only GCC's runtime, as one for nvcc does, and on LLVM's.
// RUN: rm -rf %t && mkdir %t && cd %t && export OMP_NUM_THREADS=5 OMP_SCHEDULE=static,3 OMP_WAIT_POLICY=passive
// RUN: honecc -O2 -c -Xcompiler -fopenmp,-fPIC %s -o common.o
// RUN: g++ -fopenmp common.o -o gcc && ./gcc
// RUN: honecc -Xcompiler -fopenmp common.o -o llvm && ./llvm

// A file with any other needs LLVM's, and does not link without it.
// RUN: honecc -DTASKS -c -Xcompiler -fopenmp %s -o tasks.o
// RUN: not g++ -fopenmp tasks.o 2>&1 | grep __kmpc_omp_task
// RUN: honecc -Xcompiler -fopenmp tasks.o -o tasks
// RUN: for round in $(seq 20); do ./tasks || exit; done
#include <initializer_list>
#include <omp.h>

#define PRAGMA(text) _Pragma(#text)

// Each iteration runs once, and the last one's value comes out.
#define TRY_LOOP(Index, clauses)                                                                             \
  for (const Index count : {0, 1, 3, 5, 64, 101}) {                                                          \
    int visits[101] = {};                                                                                    \
    Index sum = 0, last = 0;                                                                                 \
    PRAGMA(omp parallel for reduction(+ : sum) firstprivate(last) lastprivate(last) clauses)                 \
    for (Index i = 0; i < count; ++i) {                                                                      \
      ++visits[i];                                                                                           \
      sum += last = i + 1;                                                                                   \
    }                                                                                                        \
    for (Index i = 0; i < 101; ++i)                                                                          \
      assert(visits[i] == (i < count));                                                                      \
    assert(sum == count * (count + 1) / 2 && last == count);                                                 \
  }

int main() {
  TRY_LOOP(int, )
  TRY_LOOP(unsigned, schedule(static, 7))
  TRY_LOOP(int, schedule(static, 1000))
  TRY_LOOP(long, schedule(dynamic, 2))
  TRY_LOOP(unsigned long, schedule(guided))
  TRY_LOOP(int, schedule(runtime))
  TRY_LOOP(int, schedule(auto) if (count > 4))

  int threads = 0, singles = 0, cells = 0, sections = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp critical
    threads += 1 << omp_get_thread_num();
#pragma omp single
    ++singles;
#pragma omp master
    assert(threads == 7);
#pragma omp for schedule(dynamic) reduction(+ : cells)
    for (int row = 0; row < 10; ++row) {
#pragma omp parallel for schedule(dynamic) reduction(+ : cells) if (row % 2)
      for (int column = 0; column < 4; ++column)
        ++cells;
    }
    assert(cells == 40);
#pragma omp sections reduction(+ : sections)
    {
      sections += 1;
#pragma omp section
      sections += 2;
    }
#ifdef TASKS
#pragma omp task
    assert(singles == 1);
#endif
  }
  assert(singles == 1 && sections == 3);
}
