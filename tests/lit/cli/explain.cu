// What hone explain says of each kernel, and the line and cure of each refusal.
// NOT ON A GPU: nothing is run.
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{explain} = hone explain --gpu=A100 -I %S/../splitting/Inputs %s
// RUN: %{explain} | FileCheck %s
// RUN: test -z "$(ls)"
// RUN: %{explain} --dynamic-shared=100000 | FileCheck %s --check-prefix=SHARED
// SHARED-LABEL: splits(
// SHARED: splits {{ *}}none is needed
#include "arms.h"

#include <hone/specialize.h>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Layout {
  struct {
    int sizes[2];
  } inner;
  int seed;
};

// CHECK: arguments(int*, int const*, Layout, int) ({{.*}}explain.cu:[[@LINE+13]])
// CHECK-NEXT: registers {{[0-9]+$}}
// CHECK-NEXT: occupancy 100%: 8 blocks of 256 threads on each multiprocessor of the A100
// CHECK-NEXT: variants for the facts below
// CHECK-DAG: out: {{.*}}overlap with the others
// CHECK-DAG: layout.inner.sizes[1]: its value
// CHECK-DAG: blockDim.x: its
// CHECK-DAG: layout.seed: its value would remove no work ({{.*}}explain.cu:[[@LINE+10]])
// CHECK-DAG: cure: call hone::specialize on it
// CHECK-DAG: secret: the program forbids it
// CHECK: tables divisors: its contents, if that pays ({{.*}}explain.cu:[[@LINE+6]])
// CHECK: splits none is needed
// CHECK-NEXT: schedules {{.*}}for a grid of 65536x1x1 and blocks of 256x1x1
__global__ void arguments(int *out, const int *divisors, Layout layout, int secret) {
  int sum = 0;
  for (int k = 0; k < layout.inner.sizes[1]; ++k)
    sum += I / divisors[k];
  out[I] = sum / secret + layout.seed;
  hone::neverSpecialize(secret);
}

// CHECK-LABEL: writesItsTable(
// CHECK: tables divisors: the kernel writes it ({{.*}}explain.cu:[[@LINE+6]])
// CHECK-NEXT: cure: pass the part that is only read as an argument of its own
__global__ void writesItsTable(int *divisors, int count) {
  int sum = 0;
  for (int k = 0; k < count; ++k)
    sum += I / divisors[k];
  divisors[count + I] = sum;
}

// CHECK-LABEL: tiles(
// CHECK: occupancy 18%: 3 blocks of 128 threads
// CHECK-NEXT: limited by 48000 bytes of shared memory; 40960 would allow 4
__global__ void __launch_bounds__(128) tiles(float *out) {
  __shared__ float tile[12000];
  tile[threadIdx.x] = out[I];
  __syncthreads();
  out[I] = tile[int(out[0])];
}

struct Shape {
  __device__ virtual float area() const = 0;
};
struct Square : Shape {
  __device__ float area() const override { return 1; }
};
struct Disc : Shape {
  __device__ float area() const override { return 3; }
};

__global__ void make(Shape **shapes) { shapes[I] = I % 2 ? static_cast<Shape *>(new Square) : new Disc; }

// CHECK-LABEL: areas(
// CHECK: calls chooses among direct calls: {{.*}}Disc::area{{.*}}explain.cu:[[@LINE+4]])
// RUN: %{explain} --kernel=areas --hone-virtual indirect | FileCheck %s --check-prefix=INDIRECT --implicit-check-not=tiles
// INDIRECT: calls a virtual call stays indirect: that was asked for ({{.*}}explain.cu:[[@LINE+2]])
// INDIRECT-NEXT: cure: leave out --hone-virtual=indirect
__global__ void areas(Shape **shapes, float *out) { out[I] = shapes[I]->area(); }

// CHECK-LABEL: throughPointer(
// CHECK: calls a call through a pointer stays indirect ({{.*}}explain.cu:[[@LINE+3]])
// CHECK: variants none: it makes an indirect call ({{.*}}explain.cu:[[@LINE+2]])
// CHECK-NEXT: cure: define the functions that it may call in this file
__global__ void throughPointer(float (*function)(float), float *out) { out[I] = function(out[I]); }

// CHECK-LABEL: byColumns(
// CHECK: schedules for a grid of 256x256x1 and blocks of 16x16x1
// CHECK-NEXT: form '{{.*}}': {{.*}} along {{[xy].*}}; an estimated {{[0-9.]+}} us for
__global__ void byColumns(const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * 4096 + y] = in[x * 4096 + y];
}

// CHECK-LABEL: sumsFloats(
// CHECK: schedules none is expected to gain
// CHECK-NEXT: no form '{{.*}}': another order of its floating-point atomics {{.*}}explain.cu:[[@LINE+3]])
// CHECK-NEXT: cure: compile with --hone-reorder-atomics
// CHECK-NEXT: with --hone-reorder-atomics, form 'combine': atomics are summed {{.*}}; an estimated
__global__ void sumsFloats(const float *in, float *sum) { atomicAdd(sum, in[I]); }

// CHECK-LABEL: splits(
// CHECK: limited by registers; {{[0-9]+}} would allow
// CHECK: splits {{ *}}form 'branch': {{.*}}explain.cu:[[@LINE+3]])
// CHECK-NEXT: {{^ *}}form 'list'
__global__ void splits(const int *mask, float *out, int steps) {
  if (mask[I])
    out[I] = heavy(I, steps);
  else
    out[I] = 1;
}

// CHECK-LABEL: shufflesAfter(
// CHECK: no form 'branch': the light arm, or the code after both, has a barrier or warp collective
// CHECK-NEXT: cure: move it before the branch
__global__ void shufflesAfter(const int *mask, float *out, int steps) {
  out[I] = __shfl_xor_sync(~0U, mask[I] ? heavy(I, steps) : 1, 1);
}

// RUN: %{explain} --kernel=writes --block=32 | grep 'limited by the number of blocks'
// RUN: %{explain} --kernel=writes --block=768 | grep 'does not divide 2048'
// RUN: %{explain} --kernel=writes --dynamic-shared=40000 | grep 'limited by 40000 bytes'
// RUN: %{explain} --kernel=writes --hone-no-specialize | grep 'cure: leave out --hone-no-specialize'
// RUN: %{explain} --kernel=writes -G 2>&1 | FileCheck %s --check-prefix=DEBUG --implicit-check-not=warning
// DEBUG: variants none: -G turns optimisation off

// A device link has the last word.
// RUN: %{explain} --kernel=areas -dc | grep 'another file may have further classes'
// RUN: %{explain} --kernel=areas -rdc=true | grep 'chooses among direct calls'

// RUN: not %{explain} --kernel=none 2>&1 | grep "no kernel has 'none' in its name"
// RUN: not %{explain} --block=0 2>&1 | grep 'takes a number from 1 to 1024'
// RUN: not %{explain} --gpu=Z80 2>&1 | grep "does not know the GPU 'Z80'; it knows T4"
// RUN: not hone explain 2>&1 | grep 'nothing to explain'
// RUN: touch empty.cu && not hone explain empty.cu 2>&1 | grep 'the sources have no kernel'
