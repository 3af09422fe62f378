// Critical sections and locks exclude those of a file that g++ compiles, with either runtime.
// RUN: rm -rf %t && mkdir %t && cd %t && export OMP_WAIT_POLICY=passive
// RUN: g++ -fopenmp -c -x c++ %s -o other.o
// RUN: honecc -c -Xcompiler -fopenmp %s -o own.o
// RUN: g++ -fopenmp own.o other.o -o gcc && ./gcc
// RUN: honecc -Xcompiler -fopenmp own.o other.o -o llvm && ./llvm
#include <omp.h>
#include <unistd.h>

struct Rooms {
  omp_lock_t lock;
  int occupants[4];
  omp_nest_lock_t nested;
  int clashes;
};

static void stay(volatile Rooms &rooms, int room) {
  rooms.clashes += rooms.occupants[room]++;
  usleep(200);
  --rooms.occupants[room];
}

static void visit(Rooms &rooms, int room) {
  if (room == 0) {
#pragma omp critical
    stay(rooms, room);
  } else if (room == 1) {
#pragma omp critical(named)
    stay(rooms, room);
  } else if (room == 2) {
    omp_set_lock(&rooms.lock);
    stay(rooms, room);
    omp_unset_lock(&rooms.lock);
  } else {
    omp_set_nest_lock(&rooms.nested);
    omp_set_nest_lock(&rooms.nested);
    stay(rooms, room);
    omp_unset_nest_lock(&rooms.nested);
    omp_unset_nest_lock(&rooms.nested);
  }
}

void visitFromCpp(Rooms &rooms, int room);

#ifndef __CUDACC__
void visitFromCpp(Rooms &rooms, int room) { visit(rooms, room); }
#else
int main() {
  Rooms rooms{};
  omp_init_lock(&rooms.lock);
  omp_init_nest_lock(&rooms.nested);
  for (int room = 0; room < 4; ++room)
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 30; ++round)
      (omp_get_thread_num() ? visitFromCpp : visit)(rooms, room);
  return rooms.clashes != 0;
}
#endif
