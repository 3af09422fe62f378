// Atomics are summed before they reach global memory, and a block takes one range of a counter.
// ON A GPU: -I %S/../splitting/Inputs --hone-reorder-atomics
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=combine %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=ranges %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=RANGES
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=peek %run-eager %t | diff %t.generic -
// RUN: %forms | grep "swaps: peek=1@"
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=merge_x2+ranges+combine %run-eager %t | diff %t.generic -

// By default, floating-point atomics allow only a schedule whose warps start in the same order.
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=cut_x3+coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms | grep "reals: cut_x3=1@"

// The sums are of small integers, so they have the same bits in any order.
// RUN: %build --hone-reorder-atomics
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=combine %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefixes=CHECK,REORDERED

// CHECK: besideData: combine=1@
// CHECK: cells: combine=1@
// CHECK: compacts: {{plain|generic}}=1@
// CHECK: inBlocks: combine=1@
// CHECK: ownSum: combine=1@
// CHECK: readsBack: {{plain|generic}}=1@
// EXACT: reals: {{plain|generic}}=1@
// REORDERED: reals: combine=1@
// CHECK: rows: combine=1@
// CHECK: small: combine=1@
// CHECK: unbounded: combine=1@

// LOG: reals{{.*}}no form 'combine': another order of its floating-point atomics
// LOG: announces{{.*}}no form 'combine': a call or inline PTX may touch

// RANGES: compacts: ranges=1@
// RANGES: partitions: ranges=1@
#include "arms.h"

#include <algorithm>

constexpr int size = 19000, words = 2 * size;

#define KERNEL(name) __global__ void name(const int *in, int *out, int *count, int n)
#define I ((blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x)
#define EACH(i) for (int i = I; i < n; i += gridDim.x * gridDim.y * blockDim.x)

__device__ unsigned long long total;

KERNEL(cells) {
  if (I >= n || in[I] % 3 == 0)
    return;
  atomicAdd(out, in[I]);
  atomicSub(out, 1);
  atomicMax(out + 1, in[I]);
  atomicMin(out + 2, -in[I]);
  atomicXor(out + 3, in[I]);
  unsigned *counters = reinterpret_cast<unsigned *>(out);
  atomicInc(counters + 900, 17);
  atomicDec(counters + 901, n / 100);
  atomicInc(counters + 5, 1 << 20);
  atomicDec(counters + 6, UINT_MAX);
  atomicAnd(out + 4000, in[I] | 0x70f);
  atomicAdd(&total, 1ULL << in[I] % 40);
  if (in[I] < 0)
    atomicAdd(out + (1 << 28), 1);
}

KERNEL(small) { EACH(i) atomicAdd(&out[7 + (in[i] & 63)], 2); }

// Some indices lie beyond what a block copies.
KERNEL(unbounded) { EACH(i) atomicMax(&out[in[i] % 7 ? in[i] % 100 : in[i]], 50000 + i); }

// The table ends where what it reads begins, and a thread reads what it has added there.
KERNEL(besideData) {
  EACH(i) {
    atomicAdd(&out[in[i] % 50], 1);
    if (in[i] == 0) {
      atomicAdd(&out[in[i] + 100], 7);
      count[1] = count[0];
    }
  }
}

KERNEL(ownSum) {
  if (I < n)
    for (int k = 0; k < in[I] % 5; ++k)
      atomicAdd(&out[I], in[k] + k);
}

KERNEL(rows) {
  if (I < n)
    atomicAdd(reinterpret_cast<unsigned long long *>(out) + 9 * (in[I / 48] % 1000), in[I]);
}

KERNEL(inBlocks) {
  __shared__ int part[96];
  part[threadIdx.x] = I < n ? in[I] : 0;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int k = 1; k < blockDim.x; ++k)
      part[0] += part[k];
  __syncthreads();
  if (threadIdx.x == 5)
    atomicAdd(out, part[0]);
}

KERNEL(readsBack) {
  if (I == 3) {
    atomicAdd(out, 5);
    count[0] = out[in[0]];
  }
}

KERNEL(reals) {
  if (I < n) {
    atomicAdd(reinterpret_cast<float *>(count), in[I] % 8);
    atomicAdd(reinterpret_cast<double *>(out) + in[I] % 4, 1.0);
  }
}

KERNEL(announces) {
  out[I + 1] = 1;
  __threadfence();
  atomicAdd(out, 1);
}

KERNEL(swaps) {
  if (I >= n)
    return;
  for (int old = out[0], assumed = old + 1; assumed != old;) {
    assumed = old;
    old = atomicCAS(out, assumed, __float_as_int(fmaxf(__int_as_float(assumed), in[I])));
  }
  // Of those who claim an element, one succeeds.
  if (const int place = 1 + in[I] % 500; atomicCAS(out + place, place, -1) == place)
    atomicAdd(count, 1);
}

KERNEL(compacts) {
  if (I < n && in[I] % 3 == 0)
    out[atomicAdd(count, 1)] = in[I];
}

KERNEL(partitions) {
  if (I >= n)
    return;
  if (const int value = in[I]; value % 5 == 0) {
    int *pair = out + atomicAdd(count, 2);
    pair[0] = pair[1] = value;
  } else if (value % 5 == 1) {
    out[words - 1 - atomicAdd(count + 1, 1)] = value;
  }
}

int main() {
  std::vector<int> numbers(size);
  for (unsigned k = 0; k < size; ++k)
    numbers[k] = (k * 2654435761U >> 11) % 30000 + (k > 0);
  const int *in = upload(numbers);
  for (const auto kernel : {cells, small, unbounded, besideData, ownSum, rows, inBlocks, readsBack, reals,
                            announces, swaps, compacts, partitions}) {
    const bool isSorted = kernel == compacts || kernel == partitions;
    int *out = isSorted || kernel == reals ? zeros<int>(words) : upload(counting<int>(words));
    int *count = kernel == besideData ? out + 100 : zeros<int>(2);
    const bool strides = kernel == small || kernel == unbounded || kernel == besideData;
    // There are more blocks than the device holds.
    kernel<<<strides ? dim3(30) : dim3(1500, 3), kernel == cells                  ? 5
                                                 : strides || kernel == announces ? 8
                                                                                  : 96>>>(in, out, count,
                                                                                          size);
    std::vector<int> results = download(out, words);
    if (isSorted)
      std::sort(results.begin(), results.end());
    printDigest("out", upload(results), words);
    printDigest("count", count, 2);
  }
  unsigned long long sum = 0;
  CUDA(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  std::printf("%llu\n", sum);
}
