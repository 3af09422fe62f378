// Correct kernels that look like races, uninitialised reads or divergent barriers. --check must find nothing.
// ON A GPU: -arch=sm_75
// RUN: hone run --check %s -arch=sm_75
// RUN: nvcc -arch=sm_80 -cudart shared %s -o %t && %emulate --check %t
// RUN: nvcc -arch=sm_80 -G -cudart shared %s -o %t.debug && %emulate --check %t.debug

#include "Inputs/managed.cuh"

#include <initializer_list>

constexpr int threads = 96, sumOfIndices = threads * (threads - 1) / 2;

// Each kernel leaves the sum of its threads' indices in `out`.

__global__ void warpSteps(int *out) {
  __shared__ int sums[threads];
  const unsigned thread = threadIdx.x;
  sums[thread] = thread;
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    __syncwarp();
    if (thread % 32 < distance)
      sums[thread] += sums[thread + distance];
  }
  __syncthreads();
  if (thread == 0)
    *out = sums[0] + sums[32] + sums[64];
}

/// Each warp adds to the running sum, and lets the next go on.
__global__ void namedBarriers(int *out) {
  __shared__ int sums[threads];
  const unsigned thread = threadIdx.x, warp = thread / 32;
  if (warp > 0)
    asm volatile("bar.sync %0, 64;" ::"r"(warp) : "memory");
  sums[thread] = thread;
  if (warp < 2)
    asm volatile("bar.arrive %0, 64;" ::"r"(warp + 1) : "memory");
  else
    atomicAdd(out, sums[thread] + sums[thread - 32] + sums[thread - 64]);
}

__global__ void spinLock(int *out) {
  __shared__ int lock, sum;
  lock = sum = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  *out = sum += threadIdx.x;
  __threadfence_block();
  atomicExch(&lock, 0);
}

__global__ void volatileFlag(int *out) {
  __shared__ volatile int turn;
  __shared__ int sum;
  turn = sum = 0;
  __syncthreads();
  while (turn != threads - 1 - threadIdx.x) {
  }
  __threadfence_block();
  *out = sum += threadIdx.x;
  __threadfence_block();
  turn = threads - threadIdx.x;
}

__global__ void lastOneSums(int *out) {
  __shared__ int values[threads], arrived;
  arrived = 0;
  __syncthreads();
  values[threadIdx.x] = threadIdx.x;
  __threadfence_block();
  if (atomicAdd(&arrived, 1) == threads - 1) {
    __threadfence_block();
    for (const int value : values)
      *out += value;
  }
}

__global__ void compareAndSwapLoop(int *out) {
  __shared__ int sum;
  sum = 0;
  __syncthreads();
  for (int old = sum, assumed = -1; old != assumed; old = atomicCAS(&sum, assumed, assumed + threadIdx.x))
    assumed = old;
  __syncthreads();
  *out = sum;
}

/// Threads leave before barriers, and what lies past the tile is loaded but never used.
__global__ void earlyReturns(int *out) {
  __shared__ int values[threads + 1];
  values[threadIdx.x] = threadIdx.x;
  if (threadIdx.x % 2 == 0)
    return;
  __syncthreads();
  const int next = *static_cast<volatile int *>(&values[threadIdx.x + 1]);
  atomicAdd(out, values[threadIdx.x] + (threadIdx.x + 1 < threads ? next : 0));
}

/// Lanes that have nothing to keep all write to one spare place.
__global__ void sparePlace(int *out) {
  __shared__ int kept[3][2];
  kept[threadIdx.x / 32][threadIdx.x % 32 != 31] = threadIdx.x;
  __syncthreads();
  atomicAdd(out, kept[threadIdx.x / 32][0] - threadIdx.x % 32);
}

struct Padded {
  char tag;
  double value;
  short last;
};

struct alignas(16) Triple {
  int x, y, z;
};

__global__ void fillMembers(Padded *padded, Triple *triples) {
  padded[threadIdx.x].tag = 1;
  padded[threadIdx.x].value = threadIdx.x;
  padded[threadIdx.x].last = 1;
  triples[threadIdx.x].x = 1;
  triples[threadIdx.x].y = 2;
  triples[threadIdx.x].z = 3;
}

template <class T> __global__ void copyWhole(T *values) {
  __shared__ T tile[threads];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threads + threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void sumMembers(const Padded *padded, const Triple *triples, const int *pinned, int *out) {
  const Padded one = padded[threadIdx.x];
  const Triple other = triples[threadIdx.x];
  int *held = new int[2];
  held[1] = one.value + one.tag + one.last - other.x + other.y - other.z;
  atomicAdd(out, held[1] + pinned[threadIdx.x]);
  delete[] held;
}

int main() {
  for (const auto kernel : {warpSteps, namedBarriers, spinLock, volatileFlag, lastOneSums, compareAndSwapLoop,
                            earlyReturns, sparePlace}) {
    int *out = managed<int>();
    kernel<<<1, threads>>>(out);
    finish();
    EXPECT(*out == sumOfIndices);
  }

  Padded *padded = nullptr;
  Triple *triples = nullptr;
  int *pinned = nullptr, *out = managed<int>();
  cudaMalloc(&padded, 2 * threads * sizeof(Padded));
  cudaMalloc(&triples, 2 * threads * sizeof(Triple));
  cudaMallocHost(&pinned, threads * sizeof(int));
  for (int thread = 0; thread < threads; ++thread)
    pinned[thread] = thread;
  fillMembers<<<1, threads>>>(padded, triples);
  copyWhole<<<1, threads>>>(padded);
  copyWhole<<<1, threads>>>(triples);
  cudaMemcpy(padded, padded + threads, threads * sizeof(Padded), cudaMemcpyDeviceToDevice);
  sumMembers<<<1, threads>>>(padded, triples + threads, pinned, out);
  finish();
  EXPECT(*out == 2 * sumOfIndices);
}
