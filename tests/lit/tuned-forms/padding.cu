// Arrays in shared memory get gaps between their rows, where that takes bank conflicts away.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: env HONE_FORM=pad4 %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s -DFORM=pad4
// RUN: env HONE_FORM=pad16 %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s -DFORM=pad16
// RUN: env HONE_FORM=coarse_x2+pad4 %run-eager %t | diff %t.generic -

// CHECK: addressSeen: {{plain|generic}}=1@
// CHECK: alongRows: {{plain|generic}}=1@
// CHECK: dynamic: [[FORM]]=1@
// CHECK: mixed: [[FORM]]=1@
// CHECK: sizeSeen: {{plain|generic}}=1@
// CHECK: transposes: [[FORM]]=1@
#include "arms.h"

constexpr int side = 32, tile = side * side, blocks = 4;

#define KERNEL(name) __global__ void name(const int *in, int *out)
#define T (threadIdx.y * side + threadIdx.x)
#define I (blockIdx.x * tile + T)

KERNEL(transposes) {
  __shared__ int square[side][side];
  square[threadIdx.y][threadIdx.x] = in[I];
  __syncthreads();
  out[I] = square[threadIdx.x][threadIdx.y];
}

KERNEL(dynamic) {
  extern __shared__ int words[];
  words[T] = in[I];
  __syncthreads();
  int sum = 0;
  for (const int *word = words + side * threadIdx.x; word < words + side * threadIdx.x + in[threadIdx.y];
       ++word)
    sum += *word;
  out[I] = sum + words[tile - 1 - T];
}

KERNEL(mixed) {
  __shared__ __align__(16) int words[tile];
  words[threadIdx.x * side + threadIdx.y] = in[I];
  __syncthreads();
  atomicAdd(&words[in[I] * 7 % tile], 1);
  __syncthreads();
  const int4 quad = reinterpret_cast<int4 *>(words)[T / 4];
  out[I] = quad.x + 3 * quad.w + reinterpret_cast<char *>(words)[T * 3];
}

KERNEL(alongRows) {
  __shared__ int square[side][side];
  square[threadIdx.y][threadIdx.x] = in[I];
  __syncthreads();
  out[I] = square[side - 1 - threadIdx.y][threadIdx.x];
}

KERNEL(addressSeen) {
  __shared__ __align__(4096) int square[side][side];
  square[threadIdx.x][threadIdx.y] = in[I];
  __syncthreads();
  out[I] = *reinterpret_cast<int *>(reinterpret_cast<size_t>(&square[threadIdx.x][threadIdx.y]) ^ 128);
}

KERNEL(sizeSeen) {
  extern __shared__ int words[];
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  words[threadIdx.x * side + threadIdx.y] = in[I];
  __syncthreads();
  out[I] = words[bytes / sizeof(int) - 1 - T];
}

int main() {
  const int *in = upload(counting<int>(blocks * tile));
  for (const auto kernel : {transposes, dynamic, mixed, alongRows, addressSeen, sizeSeen}) {
    int *out = zeros<int>(blocks * tile);
    kernel<<<blocks, dim3(side, side), tile * sizeof(int)>>>(in, out);
    printDigest("out", out, blocks * tile);
  }
}
