// Each reason not to split a branch.
// NOT ON A GPU: it only reads the log
// RUN: %build
// RUN: %run-timed %t
// RUN: FileCheck %s < %t.log
#include "arms.h"

#define KERNEL(name) __global__ void name(int *mask, float *out, int *other, int steps)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK: noBranch{{.*}}no form 'branch': no branch needs many more registers than the rest
KERNEL(noBranch) { out[I] = heavy(mask[I], steps); }

// CHECK: inLoop{{.*}}no form 'branch': its heavy branch is inside a loop
KERNEL(inLoop) {
  int i = I;
  do
    out[I] = mask[i] ? heavy(out[I], steps) : 1;
  while ((i = other[i]));
}

// CHECK: opaqueWrite{{.*}}no form 'branch': a call or inline PTX writes memory
KERNEL(opaqueWrite) {
  asm volatile("st.u32 [%0], 0;" ::"l"(other + I) : "memory");
  out[I] = mask[I] ? heavy(I, steps) : 1;
}

// CHECK: waits{{.*}}no form 'branch': its threads may wait for each other
KERNEL(waits) {
  while (*static_cast<volatile int *>(other))
    ;
  out[I] = mask[I] ? heavy(I, steps) : 1;
}

// CHECK: sumsFloats{{.*}}no form 'branch': another order of its floating-point atomics
KERNEL(sumsFloats) { atomicAdd(out, mask[I] ? heavy(I, steps) : 1); }

// CHECK: shufflesAfter{{.*}}no form 'branch': the light arm, or the code after both, has a barrier or warp collective
KERNEL(shufflesAfter) { out[I] = __shfl_xor_sync(~0U, mask[I] ? heavy(I, steps) : 1, 1); }

// CHECK: sharedSum{{.*}}no form 'branch': the arms may share memory of the block
KERNEL(sharedSum) {
  __shared__ float tile[256];
  if (mask[I])
    out[I] = heavy(tile[other[I]], steps);
  else
    tile[threadIdx.x] = 1;
}

// CHECK: eitherSpace{{.*}}no form 'branch': a write before the branch may or may not be to the thread's own memory
KERNEL(eitherSpace) {
  float own[8] = {};
  (other[I] ? out + I : own + (other[0] & 7))[0] = 2;
  if (mask[I])
    out[I] = heavy(own[other[1] & 7], steps);
}

// CHECK: votesFirst{{.*}}no form 'list': its threads work together
KERNEL(votesFirst) { out[I] = __any_sync(~0U, mask[I]) ? heavy(I, steps) : 1; }

// CHECK: asksForLane{{.*}}no form 'list': a call or inline PTX may ask which thread it is
KERNEL(asksForLane) {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[I] = mask[I] ? heavy(lane, steps) : 1;
}

// CHECK: copiesFirst{{.*}}no form 'branch': the code before the branch cannot be run again
KERNEL(copiesFirst) {
  float own[64];
  memcpy(own, out + I, (other[0] & 1) * sizeof(float));
  out[I] = mask[I] ? heavy(own[other[1] & 63], steps) : 1;
}

// CHECK: changesMask{{.*}}no form 'branch': the second part could find other values before the branch
KERNEL(changesMask) {
  if (mask[I])
    out[I] = heavy(I, steps);
  else
    mask[I] = 1;
}

// CHECK: asksForPlace{{.*}}no form 'branch': the second part could find other values before the branch
KERNEL(asksForPlace) {
  unsigned multiprocessor = 0;
  asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
  out[I] = mask[multiprocessor] ? heavy(I, steps) : 1;
}

// CHECK: walksFirst{{.*}}no form 'list': the heavy arm needs too much of what the kernel reads and also writes
KERNEL(walksFirst) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 16; ++k)
    sum += out[I * 16 + k];
  out[I * 16] = sum > 5 ? heavy(sum, steps) : 1;
}

// CHECK: swapsInWarp{{.*}}no form 'branch': a thread may read what another writes
// CHECK: swapsInWarp{{.*}}no form 'list': a thread may read what another writes
KERNEL(swapsInWarp) {
  if (mask[I / 2])
    out[I] = heavy(out[I ^ 1], steps);
}

// CHECK: bothHeavy{{.*}}no form 'branch': {{[0-9]+}} registers for {{[0-9]+}} would reach no step in occupancy
KERNEL(bothHeavy) { out[I] = mask[I] ? heavy<110>(I, steps) : heavy<90>(I + 1, steps); }

// CHECK: bounded{{.*}}no form 'capped': the kernel has a limit on its registers already
__global__ void __launch_bounds__(256, 2) bounded(int *mask, float *out, int *, int steps) {
  out[I] = mask[I] ? heavy(I, steps) : 1;
}

// CHECK: deepStack{{.*}}no form 'capped': it would need {{[0-9]+}} bytes of stack
KERNEL(deepStack) {
  float own[250];
  own[other[0]] = 1;
  out[I] = mask[I] ? heavy(own[other[1]], steps) : 1;
}

int main() {
  for (const auto kernel : {noBranch, inLoop, opaqueWrite, waits, sumsFloats, shufflesAfter, sharedSum,
                            eitherSpace, votesFirst, asksForLane, copiesFirst, changesMask, asksForPlace,
                            walksFirst, swapsInWarp, bothHeavy, bounded, deepStack})
    kernel<<<1, 256>>>(upload(scatteredMask(256)), zeros<float>(256 * 16), zeros<int>(256), 3);
  CUDA(cudaDeviceSynchronize());
}
