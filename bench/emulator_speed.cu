// Kernels of several kinds for emulator_speed.py. Each is checked against the host, and its processor time
// and elapsed time are printed in milliseconds. Arguments, if any, name the kernels to run.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <cuda_fp16.h>
#include <mma.h>
#include <numeric>
#include <string>
#include <vector>

constexpr int size = 512, count = size * size, tile = 16, threads = 256, blocks = count / threads;

__device__ unsigned place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__host__ __device__ unsigned scramble(unsigned state) {
  for (unsigned round = 0; round < 500; ++round) {
    state = state * 31 + round;
    state ^= state >> 7;
  }
  return state;
}

__host__ __device__ unsigned scrambleWide(unsigned long long state) {
  for (unsigned round = 0; round < 200; ++round) {
    state = state * 6364136223846793005 + round;
    state ^= state >> 29;
  }
  return state >> 16;
}

template <class Real> __host__ __device__ unsigned iterate(unsigned seed) {
  Real value = Real(seed % 1000) / 1024;
  for (unsigned round = 0; round < 300; ++round)
    value = fma(value * value, Real(-1.25), Real(1));
  return (value + 1) * 65536;
}

__host__ __device__ __noinline__ unsigned step(unsigned state, unsigned round) {
  return (state * 31 + round) ^ state >> 7;
}

__host__ __device__ unsigned stepOften(unsigned state) {
  for (unsigned round = 0; round < 60; ++round)
    state = step(state, round);
  return state;
}

__host__ __device__ unsigned tally(unsigned state) {
  unsigned counts[16] = {};
  for (unsigned round = 0; round < 150; ++round) {
    state = state * 1664525 + 1013904223;
    counts[state >> 28] += round;
  }
  return counts[state % 16];
}

__host__ __device__ unsigned collatz(unsigned state) {
  unsigned steps = 0;
  for (state = state % 1000 + 1; state != 1; ++steps)
    state = state % 2 == 0 ? state / 2 : 3 * state + 1;
  return steps;
}

extern "C" {

__global__ void integers(unsigned *out) { out[place()] = scramble(place()); }
__global__ void wideIntegers(unsigned *out) { out[place()] = scrambleWide(place()); }
__global__ void floats(unsigned *out) { out[place()] = iterate<float>(place()); }
__global__ void doubles(unsigned *out) { out[place()] = iterate<double>(place()); }
__global__ void calls(unsigned *out) { out[place()] = stepOften(place()); }
__global__ void localArrays(unsigned *out) { out[place()] = tally(place()); }
__global__ void divergentLoops(unsigned *out) { out[place()] = collatz(place()); }
__global__ void shortBlocks(unsigned *out) { out[place() % count] = place() % count; }

__global__ void halves(unsigned *out) {
  half2 value = __floats2half2_rn(place() % 64, 0);
  const half2 factor = __float2half2_rn(-1), addend = __float2half2_rn(out[0] >> 31 | 2);
  for (unsigned round = 0; round < 301; ++round)
    value = __hadd2(__hfma2(value, factor, addend), addend);
  out[place()] = __low2float(value) + 64;
}

__global__ void transcendentals(unsigned *out) {
  float sum = 0;
  for (unsigned round = 0; round < 40; ++round) {
    const float x = (place() % 64 + round) / 64.0F;
    sum += __logf(__expf(x)) - x + __sinf(x) * __sinf(x) + cosf(x) * cosf(x) + sqrtf(x * x) - x;
  }
  out[place()] = sum + 0.5F;
}

__global__ void shuffles(unsigned *out) {
  unsigned value = 0;
  for (unsigned round = 0; round < 40; ++round) {
    unsigned sum = threadIdx.x % 32 + round;
    for (int distance = 16; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(~0U, sum, distance);
    value += sum;
  }
  out[place()] = value;
}

__global__ void histogram(unsigned *out) {
  __shared__ unsigned bins[threads];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned round = 0, state = place(); round < 100; ++round)
    atomicAdd(&bins[(state = state * 1664525 + 1013904223) >> 24], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void globalAtomics(unsigned *out) {
  for (unsigned round = 0, state = place(); round < 40; ++round)
    atomicAdd(&out[(state = state * 1664525 + 1013904223) >> 20], 1);
}

__global__ void divergentSum(unsigned *out) {
  __shared__ unsigned sums[threads];
  const unsigned thread = threadIdx.x;
  sums[thread] = place();
  for (unsigned stride = 1; stride < threads; stride *= 2) {
    __syncthreads();
    if (thread % (2 * stride) == 0)
      sums[thread] += sums[thread + stride];
  }
  if (thread == 0)
    atomicAdd(out, sums[0]);
}

__global__ void vectorCopy(const float4 *from, float4 *to) {
  const float4 value = from[place() % (count / 4)];
  to[place() % (count / 4)] = {value.x + 1, value.y + 1, value.z + 1, value.w + 1};
}

__global__ void tiledProduct(const float *a, const float *b, float *product) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  float sum = 0;
  for (int start = 0; start < size; start += tile) {
    left[y][x] = a[row * size + start + x];
    right[y][x] = b[(start + y) * size + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  product[row * size + column] = sum;
}

// Each element of A is 1 and each of B is 2, so a product adds 2 k to each sum.

__global__ void halfMma(unsigned *out) {
  float sums[2][4] = {};
  for (unsigned round = 0; round < 256; ++round)
    for (float (&d)[4] : sums)
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4, %4, %4},"
                   "{%5, %5}, {%0, %1, %2, %3};"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                   : "r"(0x3c003c00), "r"(0x40004000));
  out[place()] = sums[0][0] + sums[1][3];
}

__global__ void byteMma(unsigned *out) {
  int sums[2][4] = {};
  for (unsigned round = 0; round < 256; ++round)
    for (int (&d)[4] : sums)
      asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %4, %4, %4},"
                   "{%5, %5}, {%0, %1, %2, %3};"
                   : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                   : "r"(0x01010101), "r"(0x02020202));
  out[place()] = sums[0][0] + sums[1][3];
}

__global__ void tensorProduct(const half *a, const half *b, float *product) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, tile, tile, tile, half, row_major> left;
  fragment<matrix_b, tile, tile, tile, half, row_major> right;
  fragment<accumulator, tile, tile, tile, float> sums;
  fill_fragment(sums, 0);
  for (int start = 0; start < size; start += tile) {
    load_matrix_sync(left, a + blockIdx.y * tile * size + start, size);
    load_matrix_sync(right, b + start * size + blockIdx.x * tile, size);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(product + (blockIdx.y * size + blockIdx.x) * tile, sums, size, mem_row_major);
}
}

std::vector<std::string> wanted;

template <class T> T *managed(size_t length) {
  T *values = nullptr;
  if (cudaMallocManaged(&values, length * sizeof(T)) != cudaSuccess)
    std::exit(1);
  return values;
}

template <class Work, class Check> void measure(const char *name, Work work, Check isRight) {
  if (!wanted.empty() && std::count(wanted.begin(), wanted.end(), name) == 0)
    return;
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t used = std::clock();
  work();
  const bool ran = cudaDeviceSynchronize() == cudaSuccess;
  std::printf("%s %.1f %.1f\n", name, 1000.0 * (std::clock() - used) / CLOCKS_PER_SEC,
              std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  if (!ran || !isRight()) {
    std::fprintf(stderr, "%s is wrong\n", name);
    std::exit(1);
  }
}

void measureProducts() {
  float *a = managed<float>(2 * count), *b = a + count, *product = managed<float>(count);
  half *narrow = managed<half>(2 * count);
  std::generate_n(a, 2 * count, [] { return lrand48() % 16; });
  std::copy_n(a, 2 * count, narrow);
  const auto element = [&](int row, int column) {
    float sum = 0;
    for (int k = 0; k < size; ++k)
      sum += a[row * size + k] * b[k * size + column];
    return sum;
  };
  const auto isProduct = [&] {
    for (int index = 0; index < count; index += 101)
      if (product[index] != element(index / size, index % size))
        return false;
    std::fill_n(product, count, 0);
    return true;
  };
  const dim3 grid(size / tile, size / tile);
  measure("tiledProduct", [&] { tiledProduct<<<grid, dim3(tile, tile)>>>(a, b, product); }, isProduct);
  measure("tensorProduct", [&] { tensorProduct<<<grid, 32>>>(narrow, narrow + count, product); }, isProduct);
  measure(
      "plainLoop",
      [&] {
        for (int row = 0; row < size; ++row)
          for (int column = 0; column < size; ++column)
            product[row * size + column] = element(row, column);
      },
      isProduct);
  measure(
      "vectorCopy",
      [&] {
        vectorCopy<<<16 * blocks, threads>>>(reinterpret_cast<float4 *>(a),
                                             reinterpret_cast<float4 *>(product));
      },
      [&] { return std::equal(a, a + count, product, [](float x, float y) { return x + 1 == y; }); });
}

int main(int argumentCount, char **arguments) {
  wanted.assign(arguments + 1, arguments + argumentCount);
  unsigned *out = managed<unsigned>(count);
  const auto run = [&](const char *name, void (*kernel)(unsigned *), int grid, auto isRight) {
    std::fill_n(out, count, 0);
    measure(name, [&] { kernel<<<grid, threads>>>(out); }, isRight);
  };
  const auto each = [&](auto expected) {
    return [=] {
      for (unsigned index = 0; index < count; index += 997)
        if (out[index] != expected(index))
          return false;
      return true;
    };
  };
  const auto sumIs = [&](unsigned total) {
    return [=] { return std::accumulate(out, out + count, 0U) == total; };
  };
  run("integers", integers, blocks, each(scramble));
  run("wideIntegers", wideIntegers, blocks, each(scrambleWide));
  run("floats", floats, blocks, each(iterate<float>));
  run("doubles", doubles, blocks, each(iterate<double>));
  run("halves", halves, blocks, each([](unsigned index) { return 68 - index % 64; }));
  run("transcendentals", transcendentals, blocks, each([](unsigned) { return 40U; }));
  run("shuffles", shuffles, blocks, each([](unsigned) { return 40U * 496 + 32 * 780; }));
  run("calls", calls, blocks, each(stepOften));
  run("localArrays", localArrays, blocks, each(tally));
  run("divergentLoops", divergentLoops, blocks, each(collatz));
  run("shortBlocks", shortBlocks, 64 * blocks, each([](unsigned index) { return index; }));
  run("histogram", histogram, blocks, sumIs(100 * count));
  run("globalAtomics", globalAtomics, blocks, sumIs(40 * count));
  run("divergentSum", divergentSum, 8 * blocks, sumIs(static_cast<unsigned>(4ULL * count * (8 * count - 1))));
  run("halfMma", halfMma, 64, sumIs(64 * threads * 512 * 2 * 16));
  run("byteMma", byteMma, 64, sumIs(64 * threads * 512 * 2 * 32));
  measureProducts();
}
