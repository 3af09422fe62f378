// A loop over the grid has several loads in flight, and still makes each of its trips once.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s --implicit-check-not=div.
// RUN: honecc -arch=sm_90 -cudart shared --hone-no-specialize %s -o %t && %emulate %t
// ON A GPU: --hone-no-specialize

// CHECK-LABEL: .entry {{.*}}inPlace
// CHECK: ld.global
// CHECK-NOT: ld.global
// CHECK-LABEL: .entry {{.*}}hashes
// CHECK-COUNT-5: ld.global
// CHECK-LABEL: .entry {{.*}}hashes
// CHECK-COUNT-5: ld.global
// CHECK-LABEL: .entry {{.*}}hashes
// CHECK-COUNT-5: ld.global

#include <cstdio>

constexpr unsigned threads = 64, most = 1000;

__global__ void inPlace(unsigned *values, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    values[i] = i * 2654435761U + values[i];
}

template <class Index, class Count>
__host__ __device__ unsigned hash(const unsigned *values, Index first, Index step, Count count) {
  unsigned sum = 0;
  for (Index i = first; i < count; i += step)
    sum = sum * 3 + (values[i] & 1 ? values[i] : 7);
  return sum;
}

template <class Index, class Count>
__global__ void hashes(const unsigned *values, Count count, unsigned *out) {
  out[threadIdx.x] = hash<Index>(values, threadIdx.x, blockDim.x, count);
}

template <class Index, class Count> int countWrong(const unsigned *values, unsigned *out) {
  int wrong = 0;
  for (Count count = 0; count < most; count += 37) {
    hashes<Index><<<1, threads>>>(values, count, out);
    cudaDeviceSynchronize();
    for (unsigned thread = 0; thread < threads; ++thread)
      wrong += out[thread] != hash<Index>(values, thread, threads, count);
  }
  return wrong;
}

int main() {
  unsigned *values, *out;
  cudaMallocManaged(&values, most * sizeof *values);
  cudaMallocManaged(&out, threads * sizeof *out);
  cudaMemset(values, 0, most * sizeof *values);
  inPlace<<<1, threads>>>(values, most);
  const int wrong = countWrong<int, int>(values, out) + countWrong<unsigned, size_t>(values, out) +
                    countWrong<size_t, size_t>(values, out);
  std::printf("%d wrong\n", wrong);
  return wrong != 0 || cudaGetLastError() != cudaSuccess;
}
