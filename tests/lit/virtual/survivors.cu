// A few survivors among many deleted objects leave as much of the heap to others as they would with malloc.
// RUN: %run-in-auto
// RUN: %honecc --hone-arena=1 %s -o %t && %emulate %t
// ON A GPU: -I %S/../variants/Inputs --hone-arena=1
#include "testing.h"

#include <algorithm>

struct Seed {
  __device__ virtual ~Seed() {}
  char husk[56];
};
struct Tree : Seed {
  char trunk[136];
};

constexpr unsigned count = 40 << 10, survivorSpacing = 500;

template <class T> __global__ void fill(void **blocks, bool usesNew) {
  blocks[blockIdx.x * blockDim.x + threadIdx.x] = usesNew ? new T : malloc(sizeof(T));
}

__global__ void drop(void **blocks, bool sparesSome) {
  if (const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; !sparesSome || i % survivorSpacing != 0) {
    ::operator delete(blocks[i]);
    blocks[i] = nullptr;
  }
}

size_t treesAfterSeeds(bool usesNew) {
  void **seeds = zeros<void *>(count), **trees = zeros<void *>(count);
  fill<Seed><<<count / 256, 256>>>(seeds, usesNew);
  drop<<<count / 256, 256>>>(seeds, true);
  fill<Tree><<<count / 256, 256>>>(trees, false);
  const std::vector<void *> made = download(trees, count);
  drop<<<count / 256, 256>>>(seeds, false);
  drop<<<count / 256, 256>>>(trees, false);
  return count - std::count(made.begin(), made.end(), nullptr);
}

int main() {
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 << 20));
  const size_t withMalloc = treesAfterSeeds(false);
  // A GPU's threads reach the heap in another order each time.
  EXPECT(withMalloc > 0 && withMalloc < count && treesAfterSeeds(true) > 0.9 * withMalloc);
}
