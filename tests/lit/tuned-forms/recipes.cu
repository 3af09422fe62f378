// Transforms compose, also in a variant with data, whose guard still sees a change.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic

// RUN: env HONE_FORM=coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms > %t.forms
// RUN: env HONE_FORM=cap1+coarse_x2 %run-eager %t | diff %t.generic -
// RUN: %forms >> %t.forms
// RUN: FileCheck %s --check-prefix=DATA < %t.log
// DATA: withTable{{.*}}loaded {{.*}} 32 bytes
// DATA-NEXT: withTable{{.*}}taking the form 'coarse_x2+cap1'
// DATA: withTable{{.*}}its data has changed

// RUN: env HONE_FORM=coarse_x2+coarse_y2+unroll_less+prefetch %run-eager %t | diff %t.generic -
// RUN: %forms >> %t.forms
// RUN: env HONE_FORM=list+unroll_less+cap1 %run-eager %t | diff %t.generic -
// RUN: %forms >> %t.forms
// RUN: FileCheck %s < %t.forms
// CHECK: withTable: coarse_x2={{[0-9]}}@[[#UNCAPPED:]]
// CHECK: withTable: coarse_x2_cap1={{[0-9]}}@
// CHECK-NOT: [[#UNCAPPED]]
// CHECK-SAME: ;
// CHECK: product: coarse_x2_coarse_y2_unroll_less_prefetch=1@
// CHECK: masked: list_unroll_less_cap1_heavy=1@{{[0-9]+}} list_unroll_less_cap1_light=1@
#include "arms.h"

#include <hone/specialize.h>

constexpr int threads = 256, blocks = 4, size = threads * blocks, side = 32;

__global__ void withTable(const int *divisors, int count, float *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  hone::specializeData(divisors);
  int sum = 0;
  for (int k = 0; k < count; ++k)
    sum += (i + 1000) / (divisors[k] | 1);
  out[i] = heavy<24>(sum, 2);
}

__global__ void product(const float *in, float *out, int depth) {
  hone::neverSpecialize(depth), hone::neverSpecializeData(in);
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; ++k)
    sum += in[y * side + k] * in[k * side + x];
  out[y * side + x] = sum;
}

__global__ void masked(const int *mask, float *out, int steps) {
  hone::neverSpecializeData(mask);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = mask[i] ? heavy(i, steps) : 1;
}

int main() {
  float *out = zeros<float>(size);
  std::vector<int> divisors = {3, 5, 7, 9, 11, 13, 15, 17};
  int *table = upload(divisors);
  for (int launch = 0; launch < 4; ++launch) {
    divisors[5] += launch == 2 ? 10 : 0;
    CUDA(cudaMemcpy(table, divisors.data(), divisors.size() * sizeof(int), cudaMemcpyHostToDevice));
    withTable<<<blocks, threads>>>(table, divisors.size(), out);
    printDigest("withTable", out, size);
  }
  product<<<dim3(side / 8, side / 8), dim3(8, 8)>>>(upload(counting<float>(size)), out, side);
  printDigest("product", out, size);
  masked<<<blocks, threads>>>(upload(scatteredMask(size)), out, 3);
  printDigest("masked", out, size);
}
