// What C++ leaves undefined and nvcc tolerates has one result, in the generic kernel and in its variants.
// RUN: %build -w
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// CHECK-DAG: deadline: generic=0
// CHECK-DAG: ring: generic=0
// CHECK-DAG: untilWrapped: generic=0
#include "testing.h"

#include <climits>

using Ints = std::vector<int>;

__device__ int scramble(int seed) { return seed * 1103515245 + 12345; }

__global__ void hashes(int *out, const int *table) {
  const int t = threadIdx.x, bucket = t * 73856093 % 1021;
  out[4 * t] = scramble(t) & 0x7fffffff;
  out[4 * t + 1] = abs(t * 1103515247 + 12345) % 1000;
  out[4 * t + 2] = bucket < 0 ? bucket + 1021 : bucket;
  out[4 * t + 3] = table[(t * 1103515249 & 0x7fffffff) >> 25];
}

__global__ void deadline(int *out, int start, int now) {
  const int lifetime = threadIdx.x;
  if (start + lifetime < now)
    out[lifetime] = 1;
}

__global__ void ring(int *out, const int *slots, const int *sequence, int first) {
  if (first)
    out[threadIdx.x] = slots[sequence[threadIdx.x] - first];
}

__global__ void untilWrapped(int *out, int step) {
  int count = 0;
  for (int value = threadIdx.x; value >= 0; value += step)
    ++count;
  *out = count;
}

template <int Bits> __device__ unsigned lowMask() { return (1u << Bits) - 1; }
__device__ unsigned lowMask(int bits) { return (1u << bits) - 1; }

__global__ void shifts(int *out, const int *in) {
  const unsigned wholeWarp = (1u << warpSize) - 1, value = in[0], amount = in[1];
  out[0] = wholeWarp;
  out[1] = lowMask<32>();
  out[2] = lowMask(32);
  out[3] = lowMask(amount) + (amount < 32);
  out[4] = value << 8 * in[2] | value >> (32 - 8 * in[2]);
}

__global__ void divideThenTest(int *out, const int *in) {
  const int quotient = in[0] / in[1], remainder = in[0] % in[2];
  out[0] = in[1] ? quotient : 7;
  out[1] = in[2] ? remainder : 8;
  const unsigned amount = in[0], parts = in[3] & 3, share = amount / parts;
  const long long total = in[0], count = in[4], mean = total / count;
  out[2] = parts ? share : 9;
  out[3] = count ? mean : 10;
}

__global__ void flags(int *out, bool *copy, const bool *set, int n) {
  int count = 0;
  for (int k = 0; k < n; ++k)
    if (set[k])
      ++count;
  out[0] = count;
  out[1] = !set[0];
  out[2] = set[1] ? 1 : 0;
  *copy = set[0];
}

__global__ void crossWithItself(float *out, const float2 *in) {
  const float2 a = *in, b = *in;
  out[0] = a.x * b.y - a.y * b.x;
  out[1] = a.x * a.x + -a.x * a.x;
}

int main() {
  int *out = zeros<int>(256), *table = upload(counting<int>(64));
  hashes<<<1, 64>>>(out, table);
  const Ints hashed = download(out, 256);
  for (unsigned t = 0; t < 64; ++t) {
    EXPECT(hashed[4 * t] == int((t * 1103515245 + 12345) & 0x7fffffff));
    EXPECT(hashed[4 * t + 1] == abs(int(t * 1103515247 + 12345)) % 1000);
    EXPECT(hashed[4 * t + 2] == (int(t * 73856093) % 1021 + 1021) % 1021);
    EXPECT(hashed[4 * t + 3] == int((t * 1103515249 & 0x7fffffff) >> 25));
  }

  out = zeros<int>(8);
  deadline<<<1, 4>>>(out, INT_MAX - 1, 10);
  EXPECT(download(out, 4) == (Ints{0, 0, 1, 1}));
  ring<<<1, 2>>>(out, table, upload<int>({INT_MAX, INT_MIN + 2}), INT_MAX - 1);
  EXPECT(download(out, 2) == (Ints{1, 4}));
  untilWrapped<<<1, 1>>>(out, 1 << 28);
  EXPECT(download(out, 1)[0] == 8);

  shifts<<<1, 1>>>(out, upload<int>({0x12345678, 32, 1}));
  EXPECT(download(out, 5) == (Ints{-1, -1, -1, -1, 0x34567812}));
  EXPECT((1u << 32) - 1 == UINT_MAX);
  divideThenTest<<<1, 1>>>(out, upload<int>({10, 0, 0, 0, 0}));
  EXPECT(download(out, 4) == (Ints{7, 8, 9, 10}));

  unsigned char *bytes = upload<unsigned char>({0, 255, 2, 0, 128, 1});
  flags<<<1, 1>>>(out, reinterpret_cast<bool *>(bytes), reinterpret_cast<bool *>(bytes + 1), 5);
  EXPECT(download(out, 3) == (Ints{4, 0, 1}) && download(bytes, 1)[0] == 255);

  float *products = upload<float>({1, 1});
  crossWithItself<<<1, 1>>>(products, upload<float2>({{0.1f, 0.7f}}));
  EXPECT(download(products, 2) == (std::vector<float>{0, 0}));
}
