// A whole grid synchronises, on fewer cores than it has blocks.
// RUN: nvcc -cudart shared %s -o %t
// RUN: env HONE_EMULATOR_THREADS=1 %emulate %t
// RUN: env HONE_EMULATOR_THREADS=3 %emulate %t

#include "Inputs/managed.cuh"

#include <cooperative_groups.h>

constexpr int blocks = 50, threads = 64, count = blocks * threads, rounds = 3;

__global__ void rotate(int *values) {
  const auto grid = cooperative_groups::this_grid();
  int value = grid.thread_rank();
  for (int round = 0; round < rounds; ++round) {
    values[grid.thread_rank()] = value;
    grid.sync();
    value = values[(grid.thread_rank() + 1000) % count];
    grid.sync();
  }
  values[grid.thread_rank()] = value;
}

int main() {
  int *values = managed<int>(count);
  void *arguments[] = {&values};
  EXPECT(cudaLaunchCooperativeKernel(rotate, blocks, threads, arguments) == cudaSuccess);
  finish();
  for (int index = 0; index < count; ++index)
    EXPECT(values[index] == (index + rounds * 1000) % count);
  EXPECT(cudaLaunchCooperativeKernel(rotate, 100000, threads, arguments) ==
         cudaErrorCooperativeLaunchTooLarge);
}
