// Overlap and alignment are checked at each launch, also between the pieces of one allocation.
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: cat %t.dump/pooled.*.ptx | FileCheck %s --check-prefix=READONLY
// RUN: cat %t.dump/{loaded,flagged,global}.*.ptx | not grep -F .nc
// RUN: cat %t.dump/exchange.*.ptx | FileCheck %s --check-prefix=BARRIER
// READONLY: ld.global.nc
#include "testing.h"

extern "C" {

__global__ void shift(int *to, const int *from, int n) {
  for (int i = 0; i < n; ++i)
    to[i] = from[i] + 1;
}

__global__ void pooled(int *to, const int *from, int n) {
  if (const int i = threadIdx.x; i < n)
    to[i] = from[i] + 1;
}

__global__ void gather(int *sum, const int *values, const int *indices, int n) {
  for (int i = 0; i < n; ++i)
    *sum += values[indices[i]];
}

__global__ void across(int *near, const int *far, const long *distance, int n) {
  for (int i = 0; i < n; ++i)
    near[*distance] += *far + 1;
}

__global__ void strided(int *near, const int *far, long stride, int n) {
  for (int i = 0; i < n; ++i)
    near[i % 2 * stride] += *far + 1;
}

__global__ void backwards(int *begin, const int *end, int n) {
  for (int i = 0; i < n; ++i)
    begin[i] += end[-1 - i];
}

__global__ void loaded(int **target, const int *from, int *out) {
  const int before = *from;
  **target = before + 1;
  *out = *from;
}

__global__ void flagged(volatile int *flag, const int *from, int *out) {
  while (*flag == 0) {
  }
  *out = *from;
}

__device__ int variable;
__global__ void global(const int *from, int *out) {
  variable = *from + 1;
  *out = *from;
}

// BARRIER: st.global
// BARRIER: bar.sync
// BARRIER: ld.global
// BARRIER-NOT: .nc
// BARRIER: st.global
__global__ void exchange(int *mail, int *out) {
  mail[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = mail[blockDim.x - 1 - threadIdx.x];
}
}

int main() {
  int *a = zeros<int>(64), *b = zeros<int>(64);
  shift<<<1, 1>>>(a, b, 8);
  EXPECT(download(a, 8) == std::vector<int>(8, 1));
  shift<<<1, 1>>>(b + 4, b, 8);
  EXPECT(download(b + 4, 8) == (std::vector<int>{1, 1, 1, 1, 2, 2, 2, 2}));
  shift<<<1, 1>>>(a + 1, a, 8);
  EXPECT(download(a + 1, 8) == (std::vector<int>{2, 3, 4, 5, 6, 7, 8, 9}));

  int *pool = upload(counting<int>(100));
  pooled<<<1, 64>>>(pool + 50, pool, 50);
  EXPECT(download(pool, 100)[99] == 50);

  int *values = upload<int>({1, 2, 3}), *indices = upload<int>({2, 0, 0}), *sum = zeros<int>(1);
  gather<<<1, 1>>>(sum, values, indices, 3);
  EXPECT(download(sum, 1)[0] == 5);
  gather<<<1, 1>>>(values, values, indices, 3);
  EXPECT(download(values, 1)[0] == 16);

  int *far = zeros<int>(1);
  across<<<1, 1>>>(sum, far, upload<long>({far - sum}), 4);
  EXPECT(download(far, 1)[0] == 15);
  strided<<<1, 1>>>(sum, far, far - sum, 4);
  EXPECT(download(far, 1)[0] == 63);

  int *row = upload<int>({1, 2, 3, 4});
  backwards<<<1, 1>>>(row, row + 4, 4);
  EXPECT(download(row, 4) == (std::vector<int>{5, 5, 8, 9}));

  int *cell = upload<int>({41});
  loaded<<<1, 1>>>(upload<int *>({cell}), cell, sum);
  EXPECT(download(sum, 1)[0] == 42);
  flagged<<<1, 1>>>(indices, cell, sum);

  CUDA(cudaGetSymbolAddress(reinterpret_cast<void **>(&cell), variable));
  global<<<1, 1>>>(cell, sum);
  EXPECT(download(sum, 1)[0] == 1);

  exchange<<<1, 64>>>(a, b);
  EXPECT(download(b, 64)[0] == 63);
}
