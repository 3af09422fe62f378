// ptxas ignores setmaxnreg in this kernel. Under a cap it would not, and the second warpgroup would wait for good.
// RUN: rm -rf %t.cache %t.dump
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -cudart shared -I %S/../splitting/Inputs %s -o %t
// RUN: env HONE_FORM=cap1 %run-eager %t
// RUN: FileCheck %s < %t.log
// RUN: cat %t.dump/*.ptx | not grep -F .maxnreg
// CHECK: roles{{.*}}no form 'cap1': the kernel has a limit on its registers already
#include "arms.h"

__global__ void roles(float *out, int steps) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    out[threadIdx.x] = heavy<100>(out[threadIdx.x], steps);
  }
}

int main() {
  float *out = zeros<float>(256);
  roles<<<1, 256>>>(out, 3);
  printDigest("out", out, 256);
}
