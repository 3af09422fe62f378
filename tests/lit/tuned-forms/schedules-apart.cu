// Members that disagree keep each warp's lanes in step, and take nothing from a member that is masked off.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s
// RUN: grep "keepsRegister.*no form 'coarse_x2': its inline PTX keeps" %t.log
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=merge_x4+coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=FREE

// CHECK: asserts: coarse_x2=1@
// CHECK: loadsFirst: coarse_x2=1@
// CHECK: someTest: coarse_x2=1@
// CHECK: sumsInStep: coarse_x2=1@
// CHECK: swizzles: coarse_x2=1@
// FREE: nested: merge_x4_coarse_x2=1@
// FREE: remainders: merge_x4_coarse_x2=1@
#include "arms.h"

#include <cassert>

#define KERNEL(name) __global__ void name(const int *in, int *out, int n)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

// Lanes leave the loop in different trips, and its return keeps them from meeting before the end.
KERNEL(sumsInStep) {
  __shared__ volatile int sums[64];
  const int t = threadIdx.x;
  int sum = 0, k = 0;
#pragma unroll 1
  do {
    if (in[k] < 0)
      return;
    sum += in[k] + 1;
  } while (++k < t * (blockIdx.x + 1));
  sums[t] = sum;
  sums[t + 32] = 0;
  for (int half = 16; half; half /= 2)
    sums[t] = sums[t] + sums[t + half];
  if (t == 0)
    out[blockIdx.x] = sums[0];
}

// Only the odd lanes come to the test.
KERNEL(someTest) {
  int *row = out + 32 * blockIdx.x;
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    if (threadIdx.x & 1) {
      out[128 + I] = k;
      if (blockIdx.x * n + k >= 3 * n + 2)
        return;
    }
    row[threadIdx.x] = row[(threadIdx.x + 1) % 32] + k;
  }
}

// A new start would load what the odd lanes have stored since.
KERNEL(loadsFirst) {
  int x = out[I ^ 1];
  if (threadIdx.x & 1) {
    out[I] = x + 1000;
    return;
  }
  if (I >= 110)
    return;
  for (int k = 0; k < in[2]; ++k)
    x = x * 3 + in[k + 1];
  out[I] = x;
}

KERNEL(remainders) {
  const unsigned width = 4 * (in[10] & 255) + 4;
  if (in[I] & 1)
    out[I] = I % width / 4;
}

// The outer test parts neighbours, and the inner one blocks.
KERNEL(nested) {
  const unsigned first = in[3], second = in[4], third = in[5];
  if (in[threadIdx.x] + 1) {
    unsigned value = 1;
    if (in[blockIdx.x] & 1) {
      value = first;
      if (second) {
        value = first / second + 5;
        if (third)
          value = value * 77 / third;
      }
#pragma unroll
      for (int k = 0; k < 12; ++k)
        value = (value ^ value >> 3) * (first | 1) + k;
    }
    out[I] = value;
  }
}

KERNEL(keepsRegister) {
  int value = 0;
  asm volatile("{ .reg .u32 kept; mov.u32 kept, %0;" ::"r"(in[I]));
  asm volatile("add.u32 %0, kept, 1; }" : "=r"(value));
  out[I] = value;
}

KERNEL(swizzles) {
  extern __shared__ __align__(1024) int words[];
  words[threadIdx.x] = I;
  words[threadIdx.x + 32] = -I;
  __syncthreads();
  out[I] = *reinterpret_cast<int *>(reinterpret_cast<size_t>(&words[threadIdx.x]) ^ 128);
}

KERNEL(asserts) {
  assert(in[I] >= 0);
  out[I] = in[I];
}

int main() {
  const int *in = upload(counting<int>(256));
  for (const auto kernel :
       {sumsInStep, someTest, loadsFirst, remainders, nested, keepsRegister, swizzles, asserts}) {
    int *out = upload(counting<int>(256));
    kernel<<<4, 32, 384>>>(in, out, 6);
    printDigest("out", out, 256);
  }
}
