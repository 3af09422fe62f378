// Halves, constant memory, an `a` target and tensors in one pool keep no kernel from its variant.
// RUN: %build -arch=sm_90a
// RUN: %run-off %t > %t.generic
// RUN: %run-verify %t | diff %t.generic -
// RUN: %launches | FileCheck %s
// RUN: not grep 'not compared' %t.log
// CHECK: filter: generic=4 specialized=2
// CHECK: halves<__half>: generic=2 specialized=1
// CHECK: halves<__nv_bfloat16>: generic=2 specialized=1

// The table is read from a constant bank, as in the generic kernel.
// RUN: cat $(grep -l 'entry .*filter' %t.dump/*.ptx) | grep 'ld\.const'

// Its size keeps changing, and still bounds what the kernel reaches in the pool.
// RUN: grep 'strided(.*loaded .*arg0:aligned16:group0 arg1:aligned16:group1 arg2<2147483648' %t.log
// ON A GPU: -arch=sm_90a -I %S/Inputs
#include "testing.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class Half> __global__ void halves(Half *out, const Half *in, int count) {
  Half sum = in[threadIdx.x];
  for (int k = 0; k < count; ++k)
    sum = sum * in[k] + in[threadIdx.x] * in[k + 1] - in[k];
  out[threadIdx.x] = sum;
}

template <class Half> void printHalves() {
  std::vector<Half> values;
  for (int i = 0; i < 32; ++i)
    values.push_back(Half(0.37f + i / 53.0f));
  Half *out = upload(values);
  halves<<<1, 32>>>(out, upload(values), 5);
  for (const Half value : download(out, 32))
    std::printf("%a\n", static_cast<float>(value));
}

__constant__ int taps[256];

__global__ void filter(int *out, int count) {
  int sum = 0;
  for (int k = 0; k < count; ++k)
    sum += taps[(out[threadIdx.x] + k) % 256];
  out[threadIdx.x] = sum;
}

__global__ void strided(float *out, const float *in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = 2 * in[i] + in[i / n];
}

int main() {
  printHalves<__half>();
  printHalves<__nv_bfloat16>();

  for (const int tap : {1, 2}) {
    int *out = zeros<int>(32);
    CUDA(cudaMemcpyToSymbol(taps, std::vector<int>(256, tap).data(), sizeof taps));
    filter<<<1, 32>>>(out, 100);
    EXPECT_EQ(download(out, 32)[31], 100 * tap);
  }

  float *pool = upload(counting<float>(4096));
  for (int n = 100; n < 108; ++n)
    strided<<<1, 32>>>(pool + 1024, pool + 2048, n);
  EXPECT(download(pool, 2048)[1024 + 106] == 2 * (2048 + 106) + 2048);
}
