// ptxas moves ld.global.nc across barriers and waits, so a load gets it only where no new data can have come.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s
#include <cuda_fp16.h>

extern "C" {

// CHECK-LABEL: .entry tiled(
// CHECK: bar.sync
// CHECK-COUNT-2: ld.global.nc
__global__ void tiled(float *out, const float *__restrict__ in, const float *other) {
  __shared__ float tile[32];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x] * in[threadIdx.x] + __ldg(other);
}

// CHECK-LABEL: .entry afterWrite(
// CHECK: ld.global.nc
// CHECK: bar.sync
// CHECK-NOT: .nc
__global__ void afterWrite(float *__restrict__ out, const float *__restrict__ in, const __half *other) {
  out[threadIdx.x] = in[0];
  __syncthreads();
  out[threadIdx.x + 32] = in[0] + __ldg(in + 64) + float(__ldg(other));
}

// CHECK-LABEL: .entry afterProducer(
// CHECK-NOT: .nc
// CHECK: griddepcontrol.wait
// CHECK-NOT: .nc
__global__ void afterProducer(float *out, const float *produced, const float *__restrict__ also, int n) {
  for (int k = 0; k < n; ++k) {
    if (k == 0)
      cudaGridDependencySynchronize();
    out[k * 32 + threadIdx.x] = __ldg(produced + threadIdx.x) + *also;
  }
}

// Nor does LLVM move a load above a wait that has no fence.
// CHECK-LABEL: .entry afterFlag(
// CHECK-NOT: .nc
// CHECK: in Loop:
// CHECK-NEXT: ld.global.b32
__global__ void afterFlag(float *__restrict__ out, const float *__restrict__ data, volatile int *ready,
                          int n) {
  for (int k = 0; k < n; ++k) {
    if (k == 0)
      while (!*ready) {
      }
    out[k] = *data;
  }
}

// Between barriers __restrict__ still counts: the factor is loaded once.
// CHECK-LABEL: .entry stillApart(
// CHECK: bar.sync
// CHECK: ld.global
// CHECK-NOT: ld.global
// CHECK: ret;
__global__ void stillApart(float *__restrict__ out, float *__restrict__ factor) {
  factor[threadIdx.x] = 2;
  __syncthreads();
  out[threadIdx.x] = *factor;
  out[threadIdx.x + 32] = *factor;
}
}
