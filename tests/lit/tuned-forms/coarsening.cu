// A thread that works for several blocks gives their bits, also at the edge of the data; and each reason not to.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: for form in coarse_y4 coarse_y2 coarse_x4 coarse_x2; do \
// RUN:   env HONE_FORM=$form %run-eager %t | diff %t.generic - || exit 1; \
// RUN:   %forms | FileCheck %s --check-prefix=FORMS -DFORM=$form || exit 1; \
// RUN: done
// RUN: FileCheck %s < %t.log
// RUN: grep "withoutFacts.*a launch cannot use .*_coarse_x2: 2 does not divide the grid" %t.log

// The launches whose grid is odd run the plain form.
// FORMS: counts: [[FORM]]=2@
// FORMS: flip: [[FORM]]=2@
// FORMS: localArray: [[FORM]]=2@
// FORMS: potential: [[FORM]]=2@
// FORMS: product: [[FORM]]=2@
// FORMS: ragged: [[FORM]]=1@
// FORMS: withoutFacts: [[FORM]]=2@

// RUN: %build --hone-disable=coarsen
// RUN: env HONE_FORM=coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms | not grep coarse
#include "arms.h"

#include <hone/specialize.h>

constexpr int side = 8, size = 64 * 64;

#define KERNEL(name, ...)                                                                                    \
  __global__ void name(const float *in, float *out, int width, int height) {                                 \
    hone::neverSpecialize(width), hone::neverSpecialize(height), hone::neverSpecializeData(in);              \
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;          \
    if (x >= width || y >= height)                                                                           \
      return;                                                                                                \
    float &own = out[y * width + x], sum = 0;                                                                \
    __VA_ARGS__;                                                                                             \
    own += sum;                                                                                              \
  }

KERNEL(product, for (int k = 0; k < height; ++k) sum += in[y * height + k] * in[k * width + x] * 1e-3f)
KERNEL(potential, for (int k = 0; k < 50; ++k) sum += rsqrtf(1 + (x - in[k]) * (x - in[k]) + y * y);
       sum += gridDim.x + 100 * gridDim.y)
// It counts on a warp loading before it stores, also where only some of its lanes have work in the other blocks.
KERNEL(flip, out[y * 64 + x] = out[(y ^ 3) * 64 + (x ^ 7)] + y + x; return)
KERNEL(localArray, float last[40]; _Pragma("unroll 1") for (int k = 0; k < 40; ++k) last[k] = in[k] * x + y;
       sum = last[(x * y) % 40])
KERNEL(counts, atomicAdd(reinterpret_cast<int *>(out + size - 1), 1))

// CHECK: raggedFlip{{.*}}no form 'coarse_x2': {{.*}}another
KERNEL(raggedFlip, for (int k = 0; k < x % 11; ++k) sum += in[k];
       out[y * 64 + x] = sum + out[y * 64 + (x ^ 1)]; return)

// CHECK: floatSum{{.*}}no form 'coarse_x2': it prints, or has volatile or atomic accesses whose order matters
KERNEL(floatSum, atomicAdd(out + size - 1, 1))

// CHECK: shuffles{{.*}}no form 'coarse_x2': its threads work together
KERNEL(shuffles, sum = __popc(__activemask()) > 0)

// CHECK: asksForItsBlock{{.*}}no form 'coarse_x2': a call or inline PTX may ask which thread it is
KERNEL(asksForItsBlock, int block; asm("mov.u32 %0, %%ctaid.x;" : "=r"(block)); sum = block)

// CHECK: carries{{.*}}no form 'coarse_x2': its inline PTX uses the carry flag
KERNEL(carries, unsigned low, high; asm("add.cc.u32 %0, %1, 0x80000000;" : "=r"(low) : "r"(x << 28));
       asm("addc.u32 %0, %1, 0;" : "=r"(high) : "r"(low >> 28)); sum = high)

// CHECK: writesFirst{{.*}}no form 'coarse_x2': a branch that depends on the block comes after a write
KERNEL(writesFirst, own += 1; for (int k = 0; k < x; ++k) own += out[size - 1])

__global__ void ragged(const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  hone::neverSpecializeData(in);
  float sum = 0;
  for (int k = 0; k < (x / 12 + y / 12) % 3 * 5; ++k)
    sum += in[k + x];
  out[y * 64 + x] = sum;
}

__global__ void withoutFacts(const float *, float *out, int, int) {
  atomicAdd(reinterpret_cast<int *>(out), 1);
}

int main() {
  const float *in = upload(counting<float>(size));
  for (const auto kernel : {product, potential, flip, localArray, counts, raggedFlip, floatSum, shuffles,
                            asksForItsBlock, carries, writesFirst, withoutFacts})
    for (const dim3 shape : {dim3(64, 32), dim3(59, 27), dim3(24, 40)}) {
      float *out = zeros<float>(size);
      const dim3 grid((shape.x + side - 1) / side, (shape.y + side - 1) / side);
      kernel<<<grid, dim3(side, side)>>>(in, out, shape.x, shape.y);
      printDigest("out", out, size);
    }
  float *out = zeros<float>(size);
  ragged<<<dim3(64 / side, 64 / side), dim3(side, side)>>>(in, out);
  printDigest("ragged", out, size);
}
