// wmma in every shape, type and layout, and mma fed by ldmatrix, against products on the host. The values are small
// integers, so no rounding enters.
// RUN: nvcc -arch=sm_90 -cudart shared %s -o %t.nvcc && %emulate --check %t.nvcc
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

#include <cuda_bf16.h>
#include <mma.h>
#include <type_traits>

using namespace nvcuda::wmma;

constexpr int stride = 64;

int small(int least) { return lrand48() % 8 + least; }

template <int M, int N, int K, class Precision, class Factor, class Sum, class LayoutA, class LayoutB>
__global__ void multiply(const Factor *a, const Factor *b, Sum *c, layout_t layout) {
  fragment<matrix_a, M, N, K, Precision, LayoutA> left;
  fragment<matrix_b, M, N, K, Precision, LayoutB> right;
  fragment<accumulator, M, N, K, Sum> sums;
  load_matrix_sync(left, a, stride);
  load_matrix_sync(right, b, stride);
  load_matrix_sync(sums, c, stride, layout);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, stride, layout);
}

template <class Layout> int at(int row, int column) {
  return std::is_same_v<Layout, row_major> ? row * stride + column : column * stride + row;
}

template <int M, int N, int K, class Factor, class Sum, class Precision, class LayoutA, class LayoutB>
void testLayout() {
  Factor *a = managed<Factor>(32 * stride), *b = managed<Factor>(32 * stride);
  Sum *c = managed<Sum>(32 * stride);
  const int least = std::is_unsigned_v<Factor> ? 200 : -4;
  for (int index = 0; index < 32 * stride; ++index) {
    a[index] = small(least);
    b[index] = small(least);
    c[index] = index % 100;
  }
  multiply<M, N, K, Precision, Factor, Sum, LayoutA, LayoutB>
      <<<1, 32>>>(a, b, c, std::is_same_v<LayoutA, row_major> ? mem_row_major : mem_col_major);
  finish();
  for (int row = 0; row < M; ++row)
    for (int column = 0; column < N; ++column) {
      float sum = at<LayoutA>(row, column) % 100;
      for (int k = 0; k < K; ++k)
        sum += float(a[at<LayoutA>(row, k)]) * float(b[at<LayoutB>(k, column)]);
      EXPECT(float(c[at<LayoutA>(row, column)]) == sum);
    }
}

template <int M, int N, int K, class Factor, class Sum, class Precision = Factor> void testShape() {
  testLayout<M, N, K, Factor, Sum, Precision, row_major, col_major>();
  testLayout<M, N, K, Factor, Sum, Precision, col_major, row_major>();
}

template <class Factor, class Sum> void testTypes() {
  testShape<16, 16, 16, Factor, Sum>();
  testShape<32, 8, 16, Factor, Sum>();
  testShape<8, 32, 16, Factor, Sum>();
}

/// Programs rely on which elements a lane has.
template <int M, int N> __global__ void showLanes(float *c) {
  fragment<accumulator, M, N, 16, float> sums;
  for (int index = 0; index < sums.num_elements; ++index)
    sums.x[index] = threadIdx.x * 10 + index;
  store_matrix_sync(c, sums, N, mem_row_major);
}

__global__ void multiplyNibbles(const unsigned *a, const unsigned *b, int *c) {
  fragment<matrix_a, 8, 8, 32, experimental::precision::s4, row_major> left;
  fragment<matrix_b, 8, 8, 32, experimental::precision::s4, col_major> right;
  fragment<accumulator, 8, 8, 32, int> sums;
  fill_fragment(sums, 0);
  load_matrix_sync(left, a, 32);
  load_matrix_sync(right, b, 32);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, 8, mem_row_major);
}

/// The usual inner step of a hand-written product: a is 16 × 16 and b 16 × 8, both in the order of rows.
__global__ void multiplyByHand(const half *a, const half *b, half *c) {
  __shared__ alignas(16) half left[16][16], right[16][8], result[16][8];
  const unsigned lane = threadIdx.x;
  for (unsigned index = lane; index < 256; index += 32)
    left[index / 16][index % 16] = a[index];
  for (unsigned index = lane; index < 128; index += 32)
    right[index / 8][index % 8] = b[index];
  __syncwarp();
  const auto shared = [](const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
  };
  asm volatile(
      "{ .reg .b32 a<4>, b<2>, d<2>;"
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [%0];"
      "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {b0, b1}, [%1];"
      "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {d0, d1}, {a0, a1, a2, a3}, {b0, b1}, {%3, %3};"
      "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%2], {d0, d1}; }"
      :
      : "r"(shared(&left[lane % 16][lane / 16 * 8])), "r"(shared(right[lane % 16])),
        "r"(shared(result[lane % 16])), "r"(0)
      : "memory");
  __syncwarp();
  for (unsigned index = lane; index < 128; index += 32)
    c[index] = result[index / 8][index % 8];
}

int main() {
  testTypes<half, float>();
  testTypes<half, half>();
  testTypes<__nv_bfloat16, float>();
  testTypes<signed char, int>();
  testShape<16, 16, 16, unsigned char, int>();
  testShape<16, 16, 8, float, float, precision::tf32>();
  testShape<8, 8, 4, double, double>();

  float *lanes = managed<float>(256);
  showLanes<16, 16><<<1, 32>>>(lanes);
  finish();
  EXPECT(lanes[1 * 16 + 3] == 51 && lanes[8 * 16] == 2 && lanes[8] == 4 && lanes[255] == 317);
  showLanes<8, 32><<<1, 32>>>(lanes);
  finish();
  EXPECT(lanes[32] == 1 && lanes[1] == 40 && lanes[2 * 32 + 24] == 16);

  unsigned *nibbles = managed<unsigned>(64);
  int *sums = managed<int>(64);
  for (int index = 0; index < 64; ++index)
    nibbles[index] = mrand48();
  multiplyNibbles<<<1, 32>>>(nibbles, nibbles + 32, sums);
  finish();
  const auto nibble = [&](int line, int k) {
    return static_cast<int>(nibbles[line * 4 + k / 8] << (28 - k % 8 * 4)) >> 28;
  };
  for (int index = 0; index < 64; ++index) {
    for (int k = 0; k < 32; ++k)
      sums[index] -= nibble(index / 8, k) * nibble(8 + index % 8, k);
    EXPECT(sums[index] == 0);
  }

  half *a = managed<half>(512), *b = a + 256, *c = b + 128;
  for (int index = 0; index < 384; ++index)
    a[index] = small(-4);
  multiplyByHand<<<1, 32>>>(a, b, c);
  finish();
  for (int index = 0; index < 128; ++index) {
    float sum = 0;
    for (int k = 0; k < 16; ++k)
      sum += float(a[index / 8 * 16 + k]) * float(b[k * 8 + index % 8]);
    EXPECT(float(c[index]) == sum);
  }
}
