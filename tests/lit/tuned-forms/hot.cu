// A kernel is tuned once it is hot: few of the proposals are timed, with the generic kernel, each launch is made
// once, and the next run starts with the winner.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: %run-eager %t 63
// RUN: not grep 'tuning\|wins' %t.log

// RUN: %run-off %t 100 > %t.generic
// RUN: %run-eager %t 100 | diff %t.generic -
// RUN: FileCheck %s < %t.log
// RUN: grep 'sums.*proposing' %t.log | grep -vc spread | grep '^[1-4]$'
// CHECK: sums{{.*}}tuning the variant
// CHECK: sums{{.*}}pruning
// CHECK: sums{{.*}}the form '[[WINNER:.*]]' wins; modelled time in microseconds: plain {{[0-9.]+}}, generic {{[0-9.]+}},

// So is a variant with data.
// RUN: grep 'divide.*tuning the variant for its data' %t.log
// RUN: grep "divide.* wins; .*: plain [0-9.]*, generic [0-9.]*, coarse_x" %t.log

// RUN: sed -n "s/.*sums.*the form '\(.*\)' wins.*/\1/p" %t.log > %t.winner
// RUN: env HONE_CACHE_DIR=%t.cache hone cache info | grep "'$(cat %t.winner)' wins, by [0-9.]* times over 'generic'; modelled time"
// RUN: %run-auto %t 100 | diff %t.generic -
// RUN: not grep 'sums.*\(tuning\|wins\)' %t.log
// RUN: %run-auto %t 100 && %forms | grep "sums: $(tr + _ < %t.winner)=100@[0-9]*;"
// RUN: not grep 'divide.*wins' %t.log

// RUN: env HONE_FORM=generic %run-eager %t 100 | diff %t.generic -
// RUN: %forms | grep -c ': generic=100@[0-9]*;' | grep 2

// Data that is to stay off the disk leaves no verdict there either.
// RUN: rm -r %t.cache && env HONE_SPECIALIZE_DATA=memory %run-eager %t 100
// RUN: env HONE_SPECIALIZE_DATA=memory %run-eager %t 100
// RUN: grep 'divide.*wins' %t.log
#include "arms.h"

constexpr int threads = 256, blocks = 8, manyBlocks = 1056;

__global__ void sums(const float *in, float *out, int rows, int columns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = out[i];
#pragma unroll 1
  for (int row = 0; row < rows; ++row)
    for (int k = 0; k < columns; ++k)
      sum = 0.5f * sum + in[(row * columns + k) * blocks * threads + i];
  out[i] = sum + 1;
}

__global__ void divide(const int *divisors, int *out, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < count; ++j)
      sum += (threadIdx.x + 1000 + i) / divisors[j];
  out[blockIdx.x * blockDim.x + threadIdx.x] += sum;
}

int main(int argc, char **argv) {
  constexpr int rows = 8, columns = 4, count = blocks * threads;
  const float *in = upload(counting<float>(rows * columns * count));
  const int *divisors = upload(std::vector{3, 5, 7, 11, 13, 17, 19, 23});
  float *out = zeros<float>(count);
  int *quotients = zeros<int>(manyBlocks * threads);
  for (int launch = argc > 1 ? std::atoi(argv[1]) : 100; launch > 0; --launch) {
    sums<<<blocks, threads>>>(in, out, rows, columns);
    divide<<<manyBlocks, threads>>>(divisors, quotients, 8);
  }
  printDigest("out", out, count);
  printDigest("quotients", quotients, manyBlocks * threads);
}
