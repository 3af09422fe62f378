// Warps and blocks whose threads work together can be merged, and share what they load.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic && : > %t.findings
// DEFINE: %{form} =
// DEFINE: %{same} = env HONE_FORM=%{form} %watched %t | diff %t.generic - && count 0 < %t.findings && %forms | FileCheck %s

// REDEFINE: %{form} = stride_y2
// RUN: %{same} --check-prefixes=ALL,WARPS -DFORM=stride_y2
// RUN: FileCheck %s --check-prefix=NO-WARPS < %t.log
// RUN: cat %t.dump/*tensors*stride*.ptx | FileCheck %s --check-prefix=FRAGMENTS
// REDEFINE: %{form} = coarse_x2
// RUN: %{same} --check-prefixes=ALL,BLOCKS -DFORM=coarse_x2
// RUN: FileCheck %s --check-prefix=NO-BLOCKS < %t.log
// REDEFINE: %{form} = stride_y4+coarse_x3+coarse_y2+order_y2
// RUN: %{same} --check-prefix=ALL -DFORM=stride_y4_coarse_x3_coarse_y2_order_y2

// Blocks along x have one tile of `a` between them, and two of `b`.
// RUN: grep -h '^\s*.shared' %t.dump/*tiled*coarse_x2.ptx | count 3

// BLOCKS: counts: [[FORM]]=1@
// WARPS: counts: plain=1@
// ALL: reduces: [[FORM]]=1@
// ALL: rows: [[FORM]]=1@
// ALL: tensors: [[FORM]]=1@
// ALL: tiled: [[FORM]]=1@

// Two warps of rows load two fragments of `a` and one of `b`.
// FRAGMENTS-COUNT-2: wmma.load.a
// FRAGMENTS: wmma.load.b
// FRAGMENTS-NOT: wmma.load
// FRAGMENTS-COUNT-2: wmma.mma
#include "arms.h"

#include <hone/specialize.h>
#include <mma.h>

constexpr int tile = 16, columns = 5 * tile, rowsInAll = 4 * tile, depth = 2 * tile,
              size = columns * rowsInAll;

__global__ void tiled(const float *a, const float *b, float *c) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * tile + tx, y = blockIdx.y * tile + ty;
  float sum = 0;
#pragma unroll 1
  for (int first = 0; first < depth; first += tile) {
    left[ty][tx] = a[y * depth + first + tx];
    right[ty][tx] = b[(first + ty) * columns + x];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  c[y * columns + x] = sum;
}

// A tree in dynamic shared memory, whose last warp goes on with shuffles. Blocks differ in their trips.
__global__ void reduces(const float *in, float *out) {
  extern __shared__ float sums[];
  const int t = threadIdx.y * 32 + threadIdx.x, block = blockIdx.y * gridDim.x + blockIdx.x;
  for (int part = block; part < 27; part += 20) {
    sums[t] = in[part * 128 + t];
    for (int half = 64; __syncthreads(), half >= 32; half /= 2)
      if (t < half)
        sums[t] += sums[t + half];
    if (threadIdx.y == 0) {
      float sum = sums[t];
      for (int half = 16; half; half /= 2)
        sum += __shfl_down_sync(~0U, sum, half);
      if (t == 0)
        out[part] = sum;
    }
    __syncthreads();
  }
}

// A warp for each row, of which there are too few for the last warps.
__global__ void rows(const float *in, float *out, int count) {
  const int row = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y;
  if (row >= count)
    return;
  float sum = 0;
  for (int k = threadIdx.x; k < 50; k += 32)
    sum += in[row * 50 + k];
  for (int half = 16; half; half /= 2)
    sum += __shfl_xor_sync(~0U, sum, half);
  if (threadIdx.x == 0)
    out[row] = sum;
}

__global__ void tensors(const __half *a, const __half *b, float *c) {
  using namespace nvcuda::wmma;
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * tile, column = blockIdx.x * tile;
  fragment<matrix_a, tile, tile, tile, __half, row_major> left;
  fragment<matrix_b, tile, tile, tile, __half, row_major> right;
  fragment<accumulator, tile, tile, tile, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a + row * tile, tile);
  load_matrix_sync(right, b + column, columns);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c + row * columns + column, sum, columns, mem_row_major);
}

// NO-WARPS: counts{{.*}}no form 'stride_y2': a barrier counts or combines its threads' conditions
__global__ void counts(const float *in, float *out) {
  const int i = (blockIdx.x * blockDim.y + threadIdx.y) * 32 + threadIdx.x;
  out[i] = __syncthreads_count(int(in[i]) % 3 == 0);
}

// NO-WARPS: leaves{{.*}}no form 'stride_y2': a thread's index decides whether it comes to a barrier
// NO-BLOCKS: leaves{{.*}}no form 'coarse_x2': only some threads may come to a barrier or a collective
__global__ void leaves(const float *in, float *out, int count) {
  __shared__ float values[128];
  const int t = threadIdx.y * 32 + threadIdx.x, i = blockIdx.x * 128 + t;
  if (i >= count)
    return;
  values[t] = in[i];
  __syncthreads();
  out[i] = values[t / 2];
}

int main() {
  const float *in = upload(counting<float>(size));
  const auto run = [](const char *name, auto launch) {
    float *out = zeros<float>(4 * size);
    launch(out);
    printDigest(name, out, 4 * size);
  };
  const dim3 grid(5, 4), warps(32, 4);
  run("tiled", [&](float *out) { tiled<<<grid, dim3(tile, tile)>>>(in, in, out); });
  run("reduces", [&](float *out) { reduces<<<grid, warps, 128 * sizeof(float)>>>(in, out); });
  run("rows", [&](float *out) { rows<<<grid, warps>>>(in, out, 69); });
  std::vector<__half> halves(size);
  for (int i = 0; i < size; ++i)
    halves[i] = i % 13;
  run("tensors", [&](float *out) { tensors<<<grid, warps>>>(upload(halves), upload(halves), out); });
  run("counts", [&](float *out) { counts<<<5, warps>>>(in, out); });
  run("leaves", [&](float *out) { leaves<<<5, warps>>>(in, out, 550); });
}
