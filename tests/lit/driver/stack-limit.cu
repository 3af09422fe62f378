// A program whose device code recurses gets twice the stack that it has asked for, as Hone's frames may be
// larger than nvcc's. Another keeps its limit.
// RUN: honecc -arch=sm_90 -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t
// RUN: env HONE_RUNTIME=/nowhere %emulate %t
// RUN: honecc -arch=sm_90 -cudart shared --hone-virtual=indirect -I %S/../variants/Inputs %s -o %t
// RUN: %emulate %t
// RUN: honecc -arch=sm_90 -cudart shared -DFLAT -I %S/../variants/Inputs %s -o %t && %emulate %t
// ON A GPU: -I %S/../variants/Inputs
#include "testing.h"

size_t stackLimit() {
  size_t limit = 0;
  CUDA(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  return limit;
}

__global__ void idle() {}

#ifdef FLAT
int main() {
  const size_t first = stackLimit();
  idle<<<1, 1>>>();
  EXPECT(stackLimit() == first);
}
#else
struct Tree {
  __device__ virtual int sum(int depth) const = 0;
};

struct Leaf : Tree {
  __device__ int sum(int depth) const override { return depth; }
};

struct Fork : Tree {
  const Tree *left, *right;
  __device__ Fork(const Tree *left, const Tree *right) : left(left), right(right) {}
  __device__ int sum(int depth) const override { return left->sum(depth + 1) ^ 3 * right->sum(depth + 1); }
};

__global__ void grow(const Tree **root, int height) {
  *root = new Leaf;
  for (int i = 0; i < height; ++i)
    *root = new Fork(*root, new Leaf);
}

__global__ void walk(const Tree **root, int *result) { *result = (*root)->sum(0); }

bool isAboutTwice(size_t limit) { return stackLimit() >= 2 * limit && stackLimit() < 3 * limit; }

int main() {
  constexpr int height = 14;
  const Tree **root = upload(std::vector<const Tree *>(1));
  int *result = upload(std::vector<int>(1));
  const size_t first = stackLimit();
  grow<<<1, 1>>>(root, height);
  EXPECT(isAboutTwice(first));

  for (int launch = 0; launch < 2; ++launch) {
    walk<<<1, 1>>>(root, result);
    EXPECT(isAboutTwice(first));
  }
  const size_t doubled = stackLimit();
  int expected = height;
  for (int depth = height; depth > 0; --depth)
    expected ^= 3 * depth;
  EXPECT(download(result, 1)[0] == expected);

  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 2 * first));
  EXPECT(stackLimit() == 2 * first);
  walk<<<1, 1>>>(root, result);
  EXPECT(isAboutTwice(2 * first));

  // A limit that Hone has doubled stays, whoever has set it: another library's shim, or as here the program.
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, doubled));
  walk<<<1, 1>>>(root, result);
  EXPECT(stackLimit() == doubled);

  CUDA(cudaDeviceReset());
  idle<<<1, 1>>>();
  EXPECT(isAboutTwice(first));
  CUDA(cudaDeviceSynchronize());
}
#endif
