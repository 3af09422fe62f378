// Unrolling, prefetching and register limits give the generic kernel's bits, at every count of trips. The emulator
// faults on a load past the end of a buffer.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic

// RUN: env HONE_FORM=prefetch %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=PREFETCH
// RUN: FileCheck %s < %t.log
// PREFETCH: columns: prefetch=9@{{[0-9]+}};
// PREFETCH: gather: prefetch=9@{{[0-9]+}};
// PREFETCH: throughLdg: prefetch=9@{{[0-9]+}};
// PREFETCH: tiled: prefetch=9@{{[0-9]+}};

// RUN: env HONE_FORM=unroll_less %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=UNROLL -DFORM=unroll_less
// RUN: env HONE_FORM=unroll_more %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=UNROLL -DFORM=unroll_more
// RUN: grep "manyRegisters.*no form 'unroll_more': it changes nothing" %t.log
// UNROLL: columns: [[FORM]]=9@
// UNROLL: gather: [[FORM]]=9@

// RUN: env HONE_FORM=cap1 %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=CAP1
// RUN: env HONE_FORM=cap2 %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=CAP2
// RUN: grep "bounded.*no form 'cap2': the kernel has a limit on its registers already" %t.log
// CAP1: manyRegisters: cap1=9@64;
// CAP2: manyRegisters: cap2=9@48;

// RUN: %build --hone-disable=prefetch
// RUN: env HONE_FORM=prefetch %run-eager %t | diff %t.generic -
// RUN: %forms | not grep prefetch
#include "arms.h"

#include <hone/specialize.h>

constexpr int threads = 256;

#define KERNEL(name, ...)                                                                                    \
  __global__ void name(const float *in, const int *index, float *out, int n) {                               \
    hone::neverSpecialize(n);                                                                                \
    hone::neverSpecializeData(in), hone::neverSpecializeData(index);                                         \
    const int t = threadIdx.x;                                                                               \
    float sum = 0;                                                                                           \
    __VA_ARGS__;                                                                                             \
    out[t] += sum;                                                                                           \
  }

KERNEL(columns, for (int k = 0; k < n; ++k) sum = sum * 0.9f + in[k * threads + t])
KERNEL(gather, for (int k = t; k < n * threads; k += threads) sum = sum * 0.9f + in[index[k] & 255])
KERNEL(throughLdg, for (int k = 0; k < n; ++k) sum = sum * 0.9f + __ldg(in + k * threads + t))

// The last tile is partly outside the buffer.
KERNEL(
    tiled, __shared__ float tile[96]; for (int start = 0; start < n * threads; start += 96) {
      if (t < 96)
        tile[t] = start + t < n * threads ? in[start + t] : 0;
      __syncthreads();
      sum = sum * 0.5f + tile[(t * 7) % 96];
      __syncthreads();
    })

// CHECK: inPlace{{.*}}no form 'prefetch': no long loop has a read-only load
KERNEL(inPlace,
       for (int k = 0; k < n; ++k) const_cast<float *>(in)[(k + 1) % n * threads + t] += in[k * threads + t])

// Each row is first read after it is written, so no cache holds an old copy.
// CHECK: wavefront{{.*}}no form 'prefetch': no long loop has a read-only load
KERNEL(
    wavefront, _Pragma("unroll 1") for (int k = 1; k < n; ++k) {
      const_cast<float *>(in)[k * threads + t] = __ldg(in + (k - 1) * threads + (t ^ 1)) + 1;
      __syncthreads();
    })

// CHECK: search{{.*}}no form 'prefetch': the data decides whether there is another trip
KERNEL(search, for (int k = t; index[k] >= threads; k += threads)++ sum)

// CHECK: leavesEarly{{.*}}no form 'prefetch': a thread may leave the loop in the middle of a trip
KERNEL(
    leavesEarly, for (int k = 0; k < 1000; ++k) {
      if (index[k * threads + t] < threads)
        break;
      sum += in[k * threads + t];
    })

KERNEL(manyRegisters, sum = heavy<68>(in[t] * 1e-3f, n % 3))
KERNEL(__launch_bounds__(threads) bounded, sum = heavy<68>(in[t] * 1e-3f, n % 3))

int main() {
  for (const auto kernel :
       {columns, gather, throughLdg, tiled, inPlace, wavefront, search, leavesEarly, manyRegisters, bounded})
    for (const int n : {1, 2, 5, 16, 17, 32, 47, 64, 101}) {
      // A buffer must hold a loop's first step for its pointer to be told from the others.
      const int size = std::max(n, 2) * threads;
      const std::vector<int> ascending = counting<int>(size);
      float *in = upload(counting<float>(size)), *out = zeros<float>(threads);
      kernel<<<1, threads>>>(in, upload(std::vector(ascending.rbegin(), ascending.rend())), out, n);
      printDigest("in", in, n * threads);
      printDigest("out", out, threads);
    }
}
