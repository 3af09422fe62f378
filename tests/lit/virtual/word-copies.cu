// Plain stores can give an object another class. By default the next call follows the new vtable pointer.
// RUN: %run-in-auto && %counters | FileCheck %s
// ON A GPU: -I %S/../variants/Inputs
// CHECK: indirect calls: 0;
#include "testing.h"

#include <cassert>
#include <cstdint>

struct Cell {
  __device__ virtual int kind() const { return 1; }
  int age = 0;
};
struct Dead : Cell {
  __device__ int kind() const override { return 2; }
};

constexpr int count = 64;

__global__ void make(Cell **cells) { cells[threadIdx.x] = threadIdx.x % 2 ? new Dead : new Cell; }

__global__ void swapWords(Cell **cells) {
  auto *first = reinterpret_cast<uint32_t *>(cells[2 * threadIdx.x]);
  auto *second = reinterpret_cast<uint32_t *>(cells[2 * threadIdx.x + 1]);
  for (size_t word = 0; word < sizeof(Cell) / sizeof *first; ++word) {
    const uint32_t kept = first[word];
    first[word] = second[word];
    second[word] = kept;
  }
}

__global__ void expectSwapped(Cell **cells) { assert(cells[threadIdx.x]->kind() == 2 - threadIdx.x % 2); }

// Each round toggles the class by arithmetic, through a pointer that may be the object's.
__global__ void toggle(Cell **cells, uint64_t **words, int rounds, int *sums) {
  const Cell *cell = cells[2 * threadIdx.x];
  uint64_t *word = words[2 * threadIdx.x];
  const uint64_t both = *word + *words[2 * threadIdx.x + 1];
  int sum = 0;
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {
    sum = 10 * sum + cell->kind();
    *word = both - *word;
  }
  sums[threadIdx.x] = sum;
}

int main() {
  Cell **cells = zeros<Cell *>(count);
  int *sums = zeros<int>(count / 2);
  make<<<1, count>>>(cells);
  swapWords<<<1, count / 2>>>(cells);
  expectSwapped<<<1, count>>>(cells);
  toggle<<<1, count / 2>>>(cells, reinterpret_cast<uint64_t **>(cells), 4, sums);
  EXPECT(download(sums, count / 2) == std::vector<int>(count / 2, 2121));
}
