// The allocator packs each class, reuses freed memory, holds what malloc would, and gives the heap back.
// RUN: %run-in-shared-oa
// RUN: %honecc --hone-arena=1 %s -o %t && %emulate %t
// RUN: %honecc --hone-virtual=type-pointer --hone-arena=1 %s -o %t && %emulate %t
// ON A GPU: -I %S/../variants/Inputs --hone-virtual=shared-oa
// ON A GPU: -I %S/../variants/Inputs --hone-arena=1
// ON A GPU: -I %S/../variants/Inputs --hone-virtual=type-pointer --hone-arena=1
#include "testing.h"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <set>

struct Cell {
  __device__ explicit Cell(unsigned owner) : owner(owner) {}
  __device__ virtual ~Cell() {}
  __device__ virtual unsigned kind() const { return 0; }
  unsigned owner;
};
struct Wide : Cell {
  using Cell::Cell;
  __device__ unsigned kind() const override { return 1; }
  char padding[100];
};

constexpr size_t heapBytes = 4 << 20;

__device__ unsigned threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ Cell *makeCell(unsigned kind, unsigned owner) { return kind ? new Wide(owner) : new Cell(owner); }

__global__ void make(Cell **cells, unsigned wideEvery) {
  const unsigned i = threadNumber();
  if (!cells[i])
    cells[i] = makeCell(i % wideEvery == 0, i);
}

__global__ void drop(Cell **cells, unsigned wideEvery, unsigned every) {
  const unsigned i = threadNumber();
  assert(!cells[i] || (cells[i]->owner == i && cells[i]->kind() == (i % wideEvery == 0)));
  if (i % every == 0) {
    delete cells[i];
    cells[i] = nullptr;
  }
}

// Threads take objects and give them back at their own pace, and each passes some on to be freed elsewhere.
__global__ void churn(unsigned long long *mailboxes, unsigned mailboxCount) {
  constexpr int held = 6;
  Cell *own[held] = {};
  unsigned random = threadNumber();
  for (int round = 0; round < 16; ++round) {
    random = random * 1664525 + 1013904223;
    Cell *&slot = own[(random >> 8) % held];
    assert(!slot || slot->owner == threadNumber() * 2 + slot->kind());
    __threadfence();
    if (random >> 31)
      slot = reinterpret_cast<Cell *>(atomicExch(mailboxes + (random >> 12) % mailboxCount, uintptr_t(slot)));
    __threadfence();
    delete slot;
    const unsigned kind = random >> 20 & 1;
    slot = makeCell(kind, threadNumber() * 2 + kind);
    assert(slot);
  }
  for (Cell *cell : own)
    delete cell;
}

__global__ void emptyMailboxes(unsigned long long *mailboxes) {
  delete reinterpret_cast<Cell *>(mailboxes[threadNumber()]);
}

__global__ void mallocEach(void **blocks, size_t bytes) { blocks[threadNumber()] = malloc(bytes); }
__global__ void freeEach(void **blocks) { free(blocks[threadNumber()]); }

template <class T> std::set<T *> distinct(T **buffer, size_t count) {
  std::vector<T *> pointers = download(buffer, count);
  pointers.erase(std::remove(pointers.begin(), pointers.end(), nullptr), pointers.end());
  const std::set<T *> set(pointers.begin(), pointers.end());
  EXPECT(set.size() == pointers.size());
  return set;
}

size_t blocksThatFit(size_t bytes, unsigned tries) {
  void **blocks = zeros<void *>(tries);
  mallocEach<<<tries / 32, 32>>>(blocks, bytes);
  const size_t fit = distinct(blocks, tries).size();
  freeEach<<<tries / 32, 32>>>(blocks);
  return fit;
}

void checkPackingAndReuse() {
  constexpr unsigned count = 8192;
  Cell **cells = zeros<Cell *>(count);
  make<<<count / 256, 256>>>(cells, 4);
  const std::vector<Cell *> first = download(cells, count);
  unsigned neighbours = 0;
  for (unsigned i = 0; i < count; i += 4)
    neighbours += first[i + 2] == first[i + 1] + 1 && first[i + 3] == first[i + 2] + 1;
  EXPECT(neighbours > count / 4 * 0.9);

  std::set<Cell *> everUsed;
  for (int round = 0; round < 12; ++round) {
    drop<<<count / 256, 256>>>(cells, 4, 3);
    make<<<count / 256, 256>>>(cells, 4);
    everUsed.merge(distinct(cells, count));
  }
  EXPECT(everUsed.size() < 1.5 * count);
  drop<<<count / 256, 256>>>(cells, 4, 1);
}

void checkExhaustion(size_t fitWithMalloc) {
  constexpr unsigned count = 48 << 10;
  Cell **cells = zeros<Cell *>(count);
  make<<<count / 256, 256>>>(cells, 1);
  const size_t made = distinct(cells, count).size();
  EXPECT(made < count && made >= fitWithMalloc);
  // Even a few holes are found again.
  drop<<<count / 256, 256>>>(cells, 1, 100);
  make<<<count / 256, 256>>>(cells, 1);
  EXPECT(distinct(cells, count).size() >= made - 32);
  drop<<<count / 256, 256>>>(cells, 1, 1);
}

int main() {
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, heapBytes));
  constexpr size_t largeBytes = heapBytes / 4 - (64 << 10);
  const size_t fitWithMalloc = blocksThatFit(sizeof(Wide), 48 << 10),
               largeBefore = blocksThatFit(largeBytes, 32);
  checkPackingAndReuse();
  checkExhaustion(fitWithMalloc);
  unsigned long long *mailboxes = zeros<unsigned long long>(64);
  churn<<<16, 128>>>(mailboxes, 64);
  emptyMailboxes<<<1, 64>>>(mailboxes);
  EXPECT(largeBefore > 0 && blocksThatFit(largeBytes, 32) >= largeBefore);
  CUDA(cudaDeviceSynchronize());
}
