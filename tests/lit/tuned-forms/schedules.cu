// Threads that are merged or moved give the same bits, also at the edges of the data and of the grid, and touch no
// byte outside their buffers.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic && : > %t.findings
// DEFINE: %{form} =
// DEFINE: %{same} = env HONE_FORM=%{form} %run-eager %t | diff %t.generic - && %forms | FileCheck %s

// A kernel that may count on lock step keeps its warps whole.
// REDEFINE: %{form} = merge_x4+join_x2
// RUN: %{same} --check-prefixes=ANY,FREE -DFORM=merge_x4_join_x2
// RUN: cat %t.dump/*bytes*merge*.ptx | FileCheck %s --check-prefix=WIDE
// RUN: FileCheck %s < %t.log
// RUN: env HONE_FORM=%{form} %watched %t without-races > /dev/null && count 0 < %t.findings
// REDEFINE: %{form} = merge_y3+lanes_y+cut_x2+order_x2
// RUN: %{same} --check-prefixes=ANY,FREE -DFORM=merge_y3_lanes_y_cut_x2_order_x2
// REDEFINE: %{form} = coarse_x2+stride_y2+join_y2+trim
// RUN: %{same} --check-prefixes=ANY,WARPS -DFORM=coarse_x2_stride_y2_join_y2_trim

// FREE: flip: {{(join|order)_x2}}=
// WARPS: flip: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: potential: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: product: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: ragged: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: sines: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: stencil: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@
// ANY: writesFirst: [[FORM]]=1@{{[0-9]+}} [[FORM]]=1@

// WIDE: ld.global.nc.{{v4.[bu]8|[bu]32}}
// WIDE: st.global.{{v4.[bu]8|[bu]32}}

// RUN: %build --hone-disable=coarsen
// RUN: env HONE_FORM=coarse_x2+join_x2 %run-eager %t | diff %t.generic -
// RUN: %forms | grep 'product: join_x2=1@'
#include "arms.h"

#include <hone/specialize.h>

constexpr int side = 8;

#define KERNEL(name, ...)                                                                                    \
  __global__ void name(const float *in, float *out, int width, int height) {                                 \
    hone::neverSpecializeData(in);                                                                           \
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;          \
    if (x >= width || y >= height)                                                                           \
      return;                                                                                                \
    const int i = y * width + x;                                                                             \
    float sum = 0;                                                                                           \
    __VA_ARGS__;                                                                                             \
    out[i] += sum;                                                                                           \
  }

// CHECK: product{{.*}}proposing 'merge_x4+join_x2': a thread does 4 neighbouring threads along x, 2 blocks along x run as one
KERNEL(product, _Pragma("unroll 1") for (int k = 0; k < height; ++k) sum +=
                in[y * height + k] * in[k * width + x] * 1e-3f)
KERNEL(potential,
       _Pragma("unroll 1") for (int k = 0; k < 9; ++k) sum += rsqrtf(1 + (x - in[k]) * (x - in[k]) + y * y);
       sum += gridDim.x + 100 * gridDim.y + blockDim.x * threadIdx.y)
KERNEL(stencil, sum = (x > 0 ? in[i - 1] : 0) + (x + 1 < width ? in[i + 1] : 0) + (y > 0 ? in[i - width] : 0))
KERNEL(ragged, for (int k = 0; k < 12 && int(in[i] + k * k) % 7 != 0; ++k) sum += in[k])
KERNEL(writesFirst, out[i] += 1; for (int k = 0; k < x / 3; ++k) out[i] += in[k])
KERNEL(localArray, float last[12]; _Pragma("unroll 1") for (int k = 0; k < 12; ++k) last[k] = in[k] * x + y;
       sum = last[(x * y) % 12])
// The reduction of a large angle adds with the carry flag.
KERNEL(sines, sum = sin(in[i] * (x % 3 ? 1e22 : 1)))
KERNEL(carries, unsigned low, high; asm("add.cc.u32 %0, %1, 0x80000000;" : "=r"(low) : "r"(x << 30));
       asm("addc.u32 %0, %1, 0;" : "=r"(high) : "r"(low >> 28)); sum = high)

// CHECK: floatSum{{.*}}no form 'merge_x4': another order of its floating-point atomics
KERNEL(floatSum, atomicAdd(out, 1); return)

// CHECK: asksForItsBlock{{.*}}no form 'merge_x4': a call or inline PTX may ask which thread it is
KERNEL(asksForItsBlock, int block; asm("mov.u32 %0, %%ctaid.x;" : "=r"(block)); sum = block)

__global__ void bytes(const unsigned char *in, unsigned char *out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    out[i] = in[i] / 3 + i % 8;
}

// It counts on a warp loading before it stores, also where only some of its lanes have work in the other blocks.
// CHECK: flip{{.*}}no form 'merge_x4': {{.*}}another
__global__ void flip(float *out, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width)
    out[y * 64 + x] = out[(y ^ 3) * 64 + (x ^ 1)] + y + x;
}

int main(int argc, char **) {
  for (const auto kernel : {product, potential, stencil, ragged, writesFirst, localArray, sines, carries,
                            floatSum, asksForItsBlock})
    for (const dim3 shape : {dim3(32, 16), dim3(35, 19)}) {
      const size_t size = size_t{shape.x} * shape.y;
      float *out = zeros<float>(size);
      // The second grid has a column of blocks too many.
      const dim3 grid((shape.x + side - 1) / side + shape.x % 2, (shape.y + side - 1) / side);
      kernel<<<grid, dim3(side, side)>>>(upload(counting<float>(size)), out, shape.x, shape.y);
      printDigest("out", out, size);
    }
  for (const int count : {1024, 1001}) {
    unsigned char *out = zeros<unsigned char>(count);
    bytes<<<(count + 127) / 128, 128>>>(upload(counting<unsigned char>(count)), out, count);
    for (const unsigned char value : download(out, count))
      std::printf("%d\n", value);
  }
  // The checker would rightly call it a race.
  if (argc > 1)
    return 0;
  for (const int width : {64, 42}) {
    float *out = upload(counting<float>(64 * 16));
    flip<<<dim3((width + side - 1) / side, 2), dim3(side, side)>>>(out, width);
    printDigest("flip", out, 64 * 16);
  }
}
