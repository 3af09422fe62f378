// A schedule that the model is sure of comes with the variant, so that a program of a few launches gains. Spills can
// go to shared memory.
// NOT ON A GPU: the times are the model's.
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: %run-eager %t | diff %t.generic -
// RUN: FileCheck %s < %t.log
// RUN: rm -r %t.cache && %doctor && %run-auto %t && %run-auto %t | diff %t.generic -
// RUN: %forms | FileCheck %s --check-prefix=FORMS
// CHECK: negate{{.*}}proposing '{{.*}}': a thread {{.*}} an estimated {{[0-9.]+}} us for
// CHECK-NOT: tuning
// FORMS: negate: {{.*(merge|stride|coarse)_x[0-9a-z_]+}}=3@

// RUN: env HONE_FORM=spill_shared8 %run-eager %t | diff %t.generic -
// RUN: %forms | grep 'spills: spill_shared8=1@32'
// RUN: grep -aq '.nv.shared._Z6spills' %t.dump/*spill_shared8.cubin
#include "arms.h"

__global__ void negate(unsigned char *pixels, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    pixels[i] = ~pixels[i] / 2;
}

__global__ void spills(float *out, int steps) { out[threadIdx.x] = heavy<40>(threadIdx.x, steps); }

int main() {
  constexpr int count = 3 << 20;
  unsigned char *pixels = upload(counting<unsigned char>(count));
  for (int launch = 0; launch < 3; ++launch)
    negate<<<count / 256, 256>>>(pixels, count);
  printDigest("pixels", reinterpret_cast<unsigned *>(pixels), count / 4);
  float *out = zeros<float>(256);
  spills<<<1, 256>>>(out, 3);
  printDigest("spills", out, 256);
}
