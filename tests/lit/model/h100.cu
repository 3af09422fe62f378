// The model agrees with what an H100 takes under Nsight Compute. The times are from gpuFLOPBench.
// NOT ON A GPU: it checks modelled times.
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t
// RUN: env HONE_SPECIALIZE=off HONE_EMULATOR_SAMPLE=0 hone run --sample --as-profiled --report=%t.json %t
// RUN: python3 %S/Inputs/expect.py %t.json %s

#include <type_traits>

// A copy of 256 MB needs many bytes in flight to fill DRAM.
// EXPECT: near(copy_4.us, 2 * 112.5, 0.15) and near(copy_8.us, 181.3, 0.15) and copy_8.limiter == "dram"
// EXPECT: copy_1.us > 1.8 * copy_2.us > 2.6 * copy_4.us and copy_1.limiter in ("latency", "block_starts")
template <int Bytes> __global__ void copy(const void *from, void *to) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  using Word =
      std::conditional_t<Bytes == 1, char,
                         std::conditional_t<Bytes == 2, short, std::conditional_t<Bytes == 4, int, long>>>;
  static_cast<Word *>(to)[i] = static_cast<const Word *>(from)[i];
}

// An update of one address takes 1.76 ns for each thread, or 0.74 ns for each warp if it is an integer's.
// EXPECT: near(addFloats.us, 1.76 * 4096 * 256 / 1e3, 0.1) and addFloats.limiter == "atomics"
// EXPECT: near(addIntegers.us, 0.74 * 65536 * 8 / 1e3, 0.1)
__global__ void addFloats(float *sum) { atomicAdd(sum, 1.0f); }
__global__ void addIntegers(int *sum) { atomicAdd(sum, 1); }

// A launch takes 2.3 us, and a block 0.6 ns.
// EXPECT: near(one.us, 2.3, 0.05) and one.limiter == "launch"
// EXPECT: near(many.us, 600, 0.05) and many.limiter == "block_starts"
__global__ void one() {}
__global__ void many() {}

int main() {
  constexpr size_t bytes = 256 << 20;
  void *from, *to;
  cudaMalloc(&from, bytes);
  cudaMalloc(&to, bytes);
  copy<1><<<bytes / 256, 256>>>(from, to);
  copy<2><<<bytes / 2 / 256, 256>>>(from, to);
  copy<4><<<bytes / 4 / 256, 256>>>(from, to);
  copy<8><<<bytes / 8 / 256, 256>>>(from, to);
  addFloats<<<4096, 256>>>(static_cast<float *>(to));
  addIntegers<<<65536, 256>>>(static_cast<int *>(to));
  one<<<1, 1>>>();
  many<<<1000000, 32>>>();
  return cudaDeviceSynchronize();
}
