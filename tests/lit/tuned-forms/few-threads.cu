// Unasked, a row for each thread is spread, a histogram is combined, and a tile is padded. Each then wins.
// NOT ON A GPU: the winners are those of the model
// RUN: %build
// RUN: %run-off %t > %t.generic
// RUN: %run-tune %t | diff %t.generic -
// RUN: FileCheck %s < %t.log
// CHECK: rowSums{{.*}}the form 'spread{{.*}}' wins
// CHECK: histogram{{.*}}the form '{{.*}}combine{{.*}}' wins
// CHECK: columnSums{{.*}}the form '{{.*}}pad{{.*}}' wins
#include "arms.h"

constexpr int rows = 64, width = 4096, size = rows * width;

__global__ void rowSums(const int *in, float *out, int n) {
  float sum = 0;
  for (int j = 0; j < n; ++j)
    sum += sqrtf(in[threadIdx.x * n + j]);
  out[threadIdx.x] = sum;
}

__global__ void histogram(const int *in, int *counts) {
  atomicAdd(&counts[in[blockIdx.x * blockDim.x + threadIdx.x] % 3], 1);
}

__global__ void columnSums(const int *in, int *out, int rounds) {
  __shared__ int tile[32][32];
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x][threadIdx.y] = sum + in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    sum += tile[threadIdx.x][31 - threadIdx.y];
    __syncthreads();
  }
  out[threadIdx.y * 32 + threadIdx.x] = sum;
}

int main() {
  const int *in = upload(counting<int>(size));
  float *sums = zeros<float>(rows);
  int *counts = zeros<int>(3), *out = zeros<int>(1024);
  rowSums<<<1, rows>>>(in, sums, width);
  printDigest("sums", sums, rows);
  for (int launch = 0; launch < 30; ++launch)
    histogram<<<size / 256, 256>>>(in, counts);
  printDigest("counts", counts, 3);
  columnSums<<<1, dim3(32, 32)>>>(in, out, 40);
  printDigest("out", out, 1024);
}
