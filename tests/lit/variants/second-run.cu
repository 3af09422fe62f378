// However short the first run, the second has its variants from the first launch, and checks each once.
// RUN: %build
// No contest is to take a launch.
// RUN: export HONE_FORM=plain
// RUN: %run-auto --busy %t
// RUN: %launches | FileCheck %s --check-prefix=FIRST
// RUN: grep 'steps(.*): `step` keeps changing' %t.log && grep 'once(.*): runs generic: ' %t.log
// FIRST: once: generic=1 specialized=0

// The check runs a variant on copies, beside the generic kernel.
// RUN: %run-auto --busy %t
// RUN: %launches | FileCheck %s --check-prefix=SECOND
// SECOND: inPlace: generic=1 specialized=10 variants=1;
// SECOND: once: generic=1 specialized=1 variants=1;
// SECOND: steps: generic=1 specialized=12 variants=1;

// RUN: %run-auto --busy %t
// RUN: %launches | FileCheck %s --check-prefix=THIRD --implicit-check-not=hone_compare
// RUN: not grep 'compil\|runs generic' %t.log
// THIRD: inPlace: generic=0 specialized=10 variants=1;
// THIRD: once: generic=0 specialized=1 variants=1;
// THIRD: steps: generic=0 specialized=12 variants=1;

// A value that is new in each run is soon left dynamic, and no run then waits for a compile.
// RUN: for divisor in 8 9 10 11 12; do %run-auto %t $divisor || exit 1; done
// RUN: %run-auto %t 13 && not grep 'compiled' %t.log
// RUN: %launches | grep 'once: generic=0 specialized=1'

// A profiler sees only what has been checked, and leaves the cache as it is.
// RUN: rm -r %t.cache && %run-eager %t && find %t.cache/variants -type f | sort > %t.before
// RUN: env NSYS_PROFILING_SESSION_ID=1 %run-auto %t 8
// RUN: env NV_COMPUTE_PROFILER_PERFWORKS_DIR=/ %run-auto %t
// RUN: %launches | not grep 'specialized=[1-9]\|hone_compare'
// RUN: find %t.cache/variants -type f | sort | diff %t.before -
// ON A GPU: -I %S/Inputs
#include "testing.h"

__global__ void once(int *out, int divisor) { out[threadIdx.x] = threadIdx.x / divisor; }
__global__ void steps(int *out, int step) { out[threadIdx.x] += threadIdx.x / step; }
__global__ void inPlace(int *out, const int *in, int offset) {
  out[threadIdx.x] = in[threadIdx.x + offset] % offset + 1;
}

int main(int argc, char **argv) {
  const int divisor = argc > 1 ? std::atoi(argv[1]) : 7;
  int *out = zeros<int>(128), expected = 63 / divisor;
  once<<<1, 64>>>(out, divisor);
  for (int step = 1; step <= 12; ++step) {
    steps<<<1, 64>>>(out, step);
    expected += 63 / step;
  }
  EXPECT_EQ(download(out, 64)[63], expected);
  // Only a compile shows that its two pointers overlap.
  for (int launch = 0; launch < 10; ++launch)
    inPlace<<<1, 32>>>(out + 40, out, 40);
  EXPECT_EQ(download(out, 128)[71], 10);
}
