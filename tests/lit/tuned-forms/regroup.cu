// A block sorts its threads by their trips or their branch, so that the lanes of a warp agree.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=regroup %watched %t | diff %t.generic -
// RUN: %forms | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// RUN: env HONE_FORM=join_x2+regroup+prefetch %run-eager %t | diff %t.generic -
// RUN: rm -rf %t.cache && %run-tune %t | diff %t.generic -
// RUN: FileCheck %s --check-prefix=TUNED < %t.log

// CHECK: branches: regroup=1@
// CHECK: chooses: regroup=1@
// CHECK: clearsFirst: regroup=1@
// CHECK: followsOwnWrite: {{plain|generic}}=1@
// CHECK: inOrder: {{plain|generic}}=1@
// CHECK: readsNeighbour: {{plain|generic}}=1@
// CHECK: rows: regroup=1@
// LOG-DAG: the code before the lanes part cannot be run again
// LOG-DAG: the data decides on no large branch and no loop's trips
// LOG-DAG: a thread may read what another writes
// TUNED: branches({{.*}}regroup' wins
#include "arms.h"

constexpr int width = 64, height = 4, blocks = 528, count = width * height * blocks - 37;

#define KERNEL(name) __global__ void name(const int *mask, const float *in, float *out, int *scratch)
#define THREAD                                                                                               \
  const int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;                          \
  if (i >= count)                                                                                            \
  return

__device__ float walk(const float *in, int first, int trips) {
  float sum = 0;
  for (int k = 0; k < trips; ++k)
    sum = 0.5f * sum + in[(first + k) % 1024];
  return sum;
}

KERNEL(rows) {
  THREAD;
  out[i] = walk(in, i, mask[i] ? 40 : i % 3);
}

KERNEL(branches) {
  THREAD;
  out[i] = mask[i] ? heavy<16>(in[i], 12) : in[i];
}

KERNEL(chooses) {
  THREAD;
  switch (mask[i] + 2 * mask[i / 2]) {
  case 0:
    return;
  case 1:
    out[i] = heavy<4>(in[i], 9);
    break;
  case 2:
    out[i] = heavy<5>(in[i], 8);
    break;
  default:
    out[i] = heavy<6>(in[i], 7);
  }
}

KERNEL(clearsFirst) {
  THREAD;
  out[i] = 1;
  if (mask[i])
    out[i] += heavy<4>(in[i], 20);
}

KERNEL(followsOwnWrite) {
  THREAD;
  scratch[2 * i] = scratch[2 * i + 1] = i;
  scratch[2 * i + mask[i]] = 0;
  if (mask[scratch[2 * i]])
    out[i] = heavy<4>(in[i], 20);
}

KERNEL(inOrder) {
  THREAD;
  out[i] = walk(in, i, i / 8192);
}

KERNEL(readsNeighbour) {
  THREAD;
  if (mask[i])
    out[i] = heavy<4>(in[i], 20) + 0 * out[i ^ 1];
}

int main() {
  const int *mask = upload(scatteredMask(count));
  const float *in = upload(counting<float>(count));
  int *scratch = upload(std::vector<int>(2 * count, 1 << 30));
  for (const auto kernel : {rows, branches, chooses, clearsFirst, followsOwnWrite, inOrder, readsNeighbour}) {
    float *out = zeros<float>(count + 1);
    kernel<<<blocks, dim3(width, height)>>>(mask, in, out, scratch);
    printDigest("out", out, count);
  }
}
