// A check leaves no trace in the program's memory, and blames no variant that is right.
// RUN: %build
// RUN: %run-verify %t
// RUN: FileCheck %s --implicit-check-not=differs < %t.log
// ON A GPU: -I %S/Inputs
#include "testing.h"

#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Two {
  float *arrays[2];
};

/// Only late passes find out which array it writes.
__global__ void tracedLate(Two two, int *chosen, float *other, int n, int clears) {
  if (I >= n)
    return;
  chosen[I] = 1;
  other[I] = 2;
  two.arrays[chosen[I]][I] += 1;
  if (clears)
    two.arrays[1][0] = 0;
}

struct Large {
  int n;
  float *values;
  double padding[300];
};

// CHECK: copiesItsPointer({{.*}}not compared with the generic kernel: it could tell `large+8` from a copy
__global__ void copiesItsPointer(Large large, Large *out) {
  if (I < large.n)
    large.values[I] = 1;
  if (I == 0)
    *out = large;
}

__device__ int named[64];

// CHECK: readsWhatItWrites({{.*}}not compared with the generic kernel
__global__ void readsWhatItWrites(int *out, int n) {
  out[I] += 1;
  __syncthreads();
  out[I + n] = named[I ^ 1];
}

// CHECK: asksForLane({{.*}}has given the generic kernel's results
__global__ void asksForLane(unsigned *out, unsigned divisor) {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[I] = lane / divisor;
}

// CHECK: asksForTime({{.*}}not compared with the generic kernel: it may ask where or when it runs
__global__ void asksForTime(unsigned *out, unsigned divisor) { out[I] = clock() / divisor; }

// CHECK: neighbours({{.*}}loaded {{.*}}group0 arg1{{[^ ]*}}:group1 arg2<2147483648
__global__ void neighbours(float *out, const float *in, int width) {
  if (const int row = blockIdx.x, column = threadIdx.x; row > 0 && column < width)
    out[row * width + column] = in[(row - 1) * width + column] + in[min(row + 1, 3) * width + column];
}

__device__ int count;
struct Pair {
  int first, second;
};
__device__ __noinline__ int2 bump(int by) { return make_int2(atomicAdd(&count, by), by); }

// CHECK: castsItsCallee({{.*}}stays generic
__global__ void castsItsCallee(int *out, int n) {
  if (I < n)
    out[I] = reinterpret_cast<Pair (*)(int)>(bump)(1).first >= 0;
}

int main() {
  const Two two{zeros<float>(64), zeros<float>(64)};
  tracedLate<<<1, 64>>>(two, zeros<int>(64), zeros<float>(64), 64, 0);
  EXPECT(download(two.arrays[1], 64) == std::vector<float>(64, 1));

  copiesItsPointer<<<1, 64>>>({64, zeros<float>(64)}, zeros<Large>(1));
  void *address = nullptr;
  CUDA(cudaGetSymbolAddress(&address, named));
  readsWhatItWrites<<<1, 32>>>(static_cast<int *>(address), 32);
  asksForLane<<<1, 64>>>(zeros<unsigned>(64), 3);
  asksForTime<<<1, 64>>>(zeros<unsigned>(64), 3);

  float *pool = zeros<float>(1024);
  for (int width = 20; width < 26; ++width)
    neighbours<<<4, 32>>>(pool + 256, pool + 512, width);

  castsItsCallee<<<1, 64>>>(zeros<int>(64), 64);
  int counted = 0;
  CUDA(cudaMemcpyFromSymbol(&counted, count, sizeof counted));
  EXPECT_EQ(counted, 64);
}
