// Where stock Clang's code is worse than nvcc's, and what Hone does beyond both.
// RUN: honecc -arch=sm_80 -ptx %s -o - | FileCheck %s
// RUN: honecc -arch=sm_80 -ptx %s -o - | FileCheck %s --check-prefix=CALLED
// RUN: honecc -arch=sm_80 -ptx %s -o - | FileCheck %s --check-prefix=ON
// RUN: honecc -arch=sm_80 -ptx %s -o - --hone-disable=bypass-division,inline,infer-spaces \
// RUN:   | FileCheck %s --check-prefix=OFF
// RUN: honecc -arch=sm_80 -ptx %s -o - --hone-disable=alias-spaces | FileCheck %s --check-prefix=ALIASED
// RUN: honecc -arch=sm_80 -cubin %s -o %t.cubin \
// RUN:   --hone-disable=inline,unroll,infer-spaces,alias-spaces,split-offsets,reduce-strength,reassociate \
// RUN:   --hone-disable=speculate,bypass-division
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void

struct alignas(16) Particle {
  double mass;
  float charge;
  int kind;
};

// CHECK-LABEL: .entry copies(
// CHECK: ld.global.nc.v4.b32
// CHECK: st.global.v4.b32
KERNEL copies(const Particle *in, Particle *__restrict__ out) { out[threadIdx.x] = in[threadIdx.x]; }

// CHECK-LABEL: .entry tests_alignment(
// CHECK: ld.global.nc.b32
KERNEL tests_alignment(const float *__restrict__ in, float *__restrict__ out) {
  __syncthreads();
  if (reinterpret_cast<size_t>(in) % 16 == 0)
    out[threadIdx.x] = in[threadIdx.x];
}

// CHECK-LABEL: .entry may_overlap(
// CHECK-NOT: .nc
KERNEL may_overlap(const float *in, float *__restrict__ out, float *other) {
  out[threadIdx.x] = other[threadIdx.x] = in[threadIdx.x];
}

// CHECK-LABEL: .entry short_addresses(
// CHECK: st.shared.b32 [%r{{[0-9]+}}]
// CHECK: ld.shared.b32 %r{{[0-9]+}}, [%r{{[0-9]+}}+4]
KERNEL short_addresses(float *data) {
  __shared__ float tile[257];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x + 1];
}

// A store to shared memory cannot change what a global load gave.
// CHECK-LABEL: .entry spaces_apart(
// CHECK: ld.global
// CHECK: Loop Header
// CHECK-NOT: ld.global
// ALIASED-LABEL: .entry spaces_apart(
// ALIASED-NOT: ld.global
// ALIASED: Loop Header
KERNEL spaces_apart(float *data, int n) {
  extern __shared__ float scratch[];
#pragma unroll 1
  for (int i = 0; i < n; ++i)
    scratch[i] = data[0] + 1;
  data[1] = 0;
}

// CHECK-LABEL: .entry half_loop(
// CHECK-COUNT-4: add.rn.f16
// CHECK: .pragma "nounroll"
KERNEL half_loop(const __half *in, __half *out, int n) {
  __half sum = out[0];
  for (int i = 0; i < n; ++i)
    sum = __hadd(sum, in[i]);
  out[0] = sum;
}

// CHECK-LABEL: .entry signs(
// CHECK-COUNT-4: fma.rn.f32
KERNEL signs(float *data, int flip) {
  for (int i = 0; i < 4; ++i)
    data[i] = (threadIdx.x & flip ? -1.0f : 1.0f) * data[i] + data[i + 4];
}

// CHECK-LABEL: .entry constant_math(
// CHECK-NOT: fma
// CHECK: 4614256656552045848
KERNEL constant_math(double *out) { *out = acos(-1.0); }

// CHECK-LABEL: .entry table(
// CHECK-NOT: {{(ld|st)\.b32}}
// OFF-LABEL: .entry table(
// OFF: st.b32
KERNEL table(float **rows) { rows[blockIdx.x][threadIdx.x] += 1; }

// This table may hold an address of shared memory.
// CHECK-LABEL: .entry leaky_table(
// CHECK: st.b32
KERNEL leaky_table(float **rows) {
  __shared__ float own[32];
  rows[threadIdx.x] = own;
  __syncthreads();
  rows[blockIdx.x][threadIdx.x] = 1;
}

// CALLED: .func _Z5clearPf(
// CALLED-NOT: ret;
// CALLED: st.shared
__device__ __noinline__ void clear(float *tile) { tile[threadIdx.x] = 0; }
KERNEL calls(float *out) {
  __shared__ float tile[64];
  clear(tile + blockIdx.x);
  __syncthreads();
  *out = tile[5];
}

// CHECK-LABEL: .entry divides(
// CHECK: rcp.approx
// CHECK: {{^\$L__BB.*Loop Header}}
// CHECK-NOT: {{(rcp|div)\.}}
// CHECK: mul.hi.u32
KERNEL divides(int *data, int n, int divisor) {
#pragma unroll 1
  for (int i = 0; i < n; ++i)
    data[i] /= divisor;
}

// CHECK-LABEL: .entry wide(
// ON-LABEL: .entry wide(
// ON-NOT: call
// ON: div.u32
// OFF-LABEL: .entry wide(
// OFF: call
// OFF-NOT: div.u32
__device__ size_t quotient(size_t dividend, size_t divisor) { return dividend / divisor; }
KERNEL wide(size_t *data) { data[0] = quotient(data[1], data[2]); }
