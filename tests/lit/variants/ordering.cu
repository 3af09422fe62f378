// Nothing moves across a barrier, a wait or a carry chain, whatever __restrict__ and __ldg say, and lanes that
// take turns keep their order.
// RUN: %build -std=c++20
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// RUN: env HONE_FORM=prefetch %run-eager %t
// CHECK-DAG: scan: generic=0
// CHECK-DAG: sumInTurn: generic=0
#include "testing.h"

#include <cuda_fp16.h>

__global__ void scan(int *__restrict__ data, int n) {
  const int t = threadIdx.x;
  for (int step = 1; step < n; step *= 2) {
    const int left = t >= step ? data[t - step] : 0;
    __syncthreads();
    data[t] += left;
    __syncthreads();
  }
}

__device__ void meet() { __syncwarp(); }

__device__ __forceinline__ void mixPairs(float *__restrict__ values, int rounds) {
  for (int k = 0; k < rounds; ++k) {
    const float other = values[threadIdx.x ^ 1];
    meet();
    values[threadIdx.x] = values[threadIdx.x] * 0.5f + other;
    meet();
  }
}

__global__ void mixInCallee(float *values, int rounds) { mixPairs(values, rounds); }
__global__ void mix(float *__restrict__ values, int rounds) { mixPairs(values, rounds); }

// In these, `view` is another name of `mailbox`.
template <class T> __global__ void relayByLdg(T *mailbox, const T *view, float *sums, int rounds) {
  float sum = __ldg(view);
  for (int round = 1; round <= rounds; ++round) {
    __syncthreads();
    if (threadIdx.x == 40)
      *mailbox = round;
    __syncthreads();
    sum += float(__ldg(view));
  }
  sums[threadIdx.x] = sum;
}

__global__ void relayByRestrict(float *__restrict__ mailbox, const float *__restrict__ view,
                                float *__restrict__ sums, int rounds) {
  float sum = *view;
  for (int round = 1; round <= rounds; ++round) {
    __syncthreads();
    if (threadIdx.x == 40)
      *mailbox = round;
    __syncthreads();
    sum += *view;
  }
  sums[threadIdx.x] = sum;
}

__global__ void awaitProducer(int *out, int *data, volatile int *ready, int n) {
  if (blockIdx.x == 1) {
    *data = 42;
    __threadfence();
    *ready = 1;
    return;
  }
  for (int k = 0; k < n; ++k) {
    if (k == 0) {
      while (!*ready)
        __nanosleep(100);
      __threadfence();
    }
    out[k] = __ldg(data);
  }
}

__global__ void addWide(unsigned *out, const unsigned *in, int wantsLow) {
  unsigned low, high, other;
  asm("add.cc.u32 %0, %1, %2;" : "=r"(low) : "r"(in[0]), "r"(in[1]));
  asm("addc.u32 %0, %1, %2;" : "=r"(high) : "r"(in[2]), "r"(in[3]));
  asm volatile("add.cc.u32 %0, %1, %1;" : "=r"(other) : "r"(in[1]));
  asm("addc.u32 %0, %1, %2;" : "=r"(other) : "r"(in[2]), "r"(in[3]));
  out[1] = high;
  out[2] = other;
  if (wantsLow)
    out[0] = low;
}

__global__ void sumInTurn(const int *in, int *out, int group) {
  const int i = threadIdx.x, place = i % group, mine = in[i];
  if (place == 0)
    out[i / group] = mine;
  for (int turn = 1; turn < group; ++turn)
    if (place == turn)
      out[i / group] = 10 * out[i / group] + mine;
}

int main() {
  int *data = upload(std::vector<int>(64, 1));
  scan<<<1, 64>>>(data, 64);
  for (int expected = 0; const int sum : download(data, 64))
    EXPECT(sum == ++expected);

  for (const auto kernel : {mix, mixInCallee}) {
    float *values = upload(counting<float>(32));
    kernel<<<1, 32>>>(values, 3);
    EXPECT(download(values, 2) == (std::vector<float>{1.75f, 1.625f}));
  }

  float *sums = zeros<float>(64), *mailbox = zeros<float>(1);
  const std::vector<float> relayed(64, 36);
  relayByLdg<<<1, 64>>>(mailbox, mailbox, sums, 8);
  EXPECT(download(sums, 64) == relayed);
  mailbox = zeros<float>(1);
  relayByRestrict<<<1, 64>>>(mailbox, mailbox, sums, 8);
  EXPECT(download(sums, 64) == relayed);
  __half *halves = upload<__half>({0.f});
  relayByLdg<<<1, 64>>>(halves, halves, sums, 8);
  EXPECT(download(sums, 64) == relayed);

  awaitProducer<<<2, 1>>>(data, zeros<int>(1), zeros<int>(1), 4);
  EXPECT(download(data, 4) == std::vector<int>(4, 42));

  unsigned *words = zeros<unsigned>(3);
  addWide<<<1, 1>>>(words, upload<unsigned>({0xffffffff, 2, 10, 20}), 1);
  EXPECT(download(words, 3) == (std::vector<unsigned>{1, 31, 30}));

  const int *digits = upload<int>({1, 2, 3, 4, 5, 6, 7, 8});
  sumInTurn<<<1, 8>>>(digits, data, 4);
  EXPECT(download(data, 2) == (std::vector<int>{1234, 5678}));
  sumInTurn<<<1, 4>>>(digits, data, 2);
  EXPECT(download(data, 2) == (std::vector<int>{12, 34}));
}
