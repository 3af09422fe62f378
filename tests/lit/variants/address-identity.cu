// A variant sees the same addresses, in the same spaces, as the generic kernel, or there is none.
// RUN: %build
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// CHECK-DAG: countWalls: generic=0
// CHECK-DAG: followLinks: generic=0
// CHECK-DAG: sumWeights: generic=0
#include "testing.h"

__device__ const char *wallTag() { return "wall"; }

__global__ void label(const char **tags) { tags[threadIdx.x] = wallTag(); }

__global__ void countWalls(int *out, const char **tags, int n) {
  int walls = 0;
  for (int k = 0; k < n; ++k)
    walls += tags[k] == wallTag();
  *out = walls;
}

__device__ int counter = 3, *nearLink = &counter, **farLink = &nearLink;

__global__ void followLinks(int *out, int n) {
  counter += n;
  for (int k = 0; k < n; ++k)
    out[k] = **farLink;
}

__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void sumWeights(int *out, int n) {
  int sum = 0;
  for (const int *weight = weights; weight != weights + n; ++weight)
    sum += *weight;
  *out = sum;
}

__global__ void classify(int *out, const int *other, int n) {
  for (int k = 0; k < n; ++k)
    out[k] = __isConstant(other[k] ? other + k : weights + k);
}

__global__ void keepWeight(const int **kept) { *kept = weights + 1; }

__global__ void findWeight(int *out, const int **kept, int n) {
  for (int k = 0; k < n; ++k)
    if (*kept == weights + k)
      *out = k;
}

int main() {
  int *out = zeros<int>(2), *other = upload<int>({0, 1});
  const char **tags = zeros<const char *>(8);
  label<<<1, 8>>>(tags);
  countWalls<<<1, 1>>>(out, tags, 8);
  EXPECT(download(out, 1)[0] == 8);

  followLinks<<<1, 1>>>(out, 2);
  EXPECT(download(out, 1)[0] == 5);

  sumWeights<<<1, 1>>>(out, 4);
  EXPECT(download(out, 1)[0] == 10);
  classify<<<1, 1>>>(out, other, 2);
  EXPECT(download(out, 2) == (std::vector<int>{1, 0}));

  const int **kept = zeros<const int *>(1);
  keepWeight<<<1, 1>>>(kept);
  findWeight<<<1, 1>>>(out, kept, 4);
  EXPECT(download(out, 1)[0] == 1);
}
