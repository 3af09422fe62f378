// Code that LLVM 22's passes or back end would miscompile.
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
#include "testing.h"

#include <climits>

using Ints = std::vector<int>;

__global__ void intoSignBit(long long *out, const int *in) {
  out[0] = (in[0] % 2 > 0 ? 0 : in[0] % 2) << 31;
  out[1] = int(unsigned(min(in[1], 0) / INT_MAX) << 31);
}

template <class Index> __global__ void following(int *out, const int *middle, const Index *samples) {
  const Index next = samples[0] + 1;
  *out = middle[next];
}

__global__ void countDown(int *out, const int *middle, const unsigned char *start, int n) {
  unsigned char phase = *start;
  int total = 0;
  for (int k = 0; k < n; ++k, --phase)
    total += middle[static_cast<signed char>(phase)];
  *out = total;
}

__global__ void findInShared(int *out, const int *keys, int n, int wanted) {
  __shared__ int table[32];
  table[threadIdx.x] = keys[threadIdx.x];
  __syncthreads();
  int *hit = nullptr;
  for (int k = 0; k < n; ++k)
    if (table[k] == wanted)
      hit = &table[k];
  *out = hit ? *hit : -1;
}

__global__ void smallestInLocal(int *out, const int *keys, int n) {
  int own[32];
  for (int k = 0; k < n; ++k)
    own[k] = keys[k];
  int *best = nullptr;
  for (int k = 0; k < n; ++k)
    if (!best || own[k] < *best)
      best = &own[k];
  *out = best ? *best : -1;
}

__device__ __noinline__ int valueOr(const int *maybe, int otherwise) { return maybe ? *maybe : otherwise; }

__global__ void passShared(int *out, int at) {
  __shared__ int table[32];
  table[threadIdx.x] = 5;
  __syncthreads();
  *out = valueOr(table + at, -1);
}

__global__ void askForSpace(int *out, int which) {
  const int table[4] = {1, 2, 3, 4};
  *out = 10 * __isLocal(table) + __isLocal(which ? table + which : out);
}

struct Large {
  char bytes[1000];
};

__global__ void throughTemporary(Large *const *targets, const Large *source) {
  __shared__ Large spare;
  Large *target = threadIdx.x ? &spare : targets[0];
  const Large temporary = *source;
  *target = temporary;
}

int main() {
  long long *wide = zeros<long long>(2);
  intoSignBit<<<1, 1>>>(wide, upload<int>({-7, -INT_MAX}));
  EXPECT(download(wide, 2) == std::vector<long long>(2, INT_MIN));

  int *out = zeros<int>(1), *table = upload(counting<int>(70000));
  following<<<1, 1>>>(out, table + 200, upload<signed char>({127}));
  EXPECT(download(out, 1)[0] == 200 - 128);
  following<<<1, 1>>>(out, table + 33000, upload<short>({32767}));
  EXPECT(download(out, 1)[0] == 33000 - 32768);
  for (int first = 126; first < 136; ++first) {
    countDown<<<1, 1>>>(out, table + 200, upload<unsigned char>({static_cast<unsigned char>(first)}), 7);
    int total = 0;
    for (int k = 0; k < 7; ++k)
      total += 200 + static_cast<signed char>(first - k);
    EXPECT(download(out, 1)[0] == total);
  }

  findInShared<<<1, 32>>>(out, table + 100, 32, 100);
  EXPECT(download(out, 1)[0] == 100);
  smallestInLocal<<<1, 1>>>(out, table + 50, 32);
  EXPECT(download(out, 1)[0] == 50);
  passShared<<<1, 32>>>(out, 0);
  EXPECT(download(out, 1)[0] == 5);
  askForSpace<<<1, 1>>>(out, 1);
  EXPECT(download(out, 1)[0] == 11);

  Large *target = zeros<Large>(1);
  throughTemporary<<<1, 2>>>(upload<Large *>({target}), reinterpret_cast<Large *>(table));
  EXPECT(download(reinterpret_cast<int *>(target), 250) == counting<int>(250));
}
