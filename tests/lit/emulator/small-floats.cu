// Conversions and arithmetic of fp8, half and bf16 against the toolkit's own code for the host.
// RUN: nvcc -arch=sm_90 -cudart shared %s -o %t.nvcc && %emulate %t.nvcc
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

#include <cstring>
#include <cuda_fp8.h>

constexpr unsigned count = 1 << 16, resultCount = 16;

template <class To, class From> __host__ __device__ To bitsAs(From from) {
  To to{};
  memcpy(static_cast<void *>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

/// Every f16 and bf16 takes part, and floats at and around each of them.
__host__ __device__ void compute(unsigned index, unsigned *results) {
  const unsigned other = index * 40503 + 1;
  const auto h = bitsAs<half>(index), g = bitsAs<half>(other);
  const auto b = bitsAs<__nv_bfloat16>(index), c = bitsAs<__nv_bfloat16>(other);
  const auto near = bitsAs<float>((index << 16) + (index % 3 == 0 ? 0x8000 : other % 3 - 1));
  const auto give = [&](auto value) {
    *results++ = float(value) != float(value) ? ~0U : bitsAs<unsigned>(value);
  };
  for (const auto format : {__NV_E4M3, __NV_E5M2}) {
    const auto byte = [&](__nv_fp8_storage_t bits) { give(half(__nv_cvt_fp8_to_halfraw(bits, format))); };
    byte(index);
    byte(__nv_cvt_float_to_fp8(near, __NV_SATFINITE, format));
    byte(__nv_cvt_halfraw2_to_fp8x2(half2(g, h), __NV_SATFINITE, format) >> 8);
  }
  give(__float2half(near));
  give(__float2bfloat16(near));
  give(__half2float(h));
  give(__hadd(h, g));
  give(__hmul(h, g));
  give(__hmax(h, g));
  give(__hsub(b, c));
  give(__hmul(b, c));
  give(__hsub2(half2(g, h), half2(h, g)).y);
  give(__float2half_rd(near));
}

__global__ void computeAll(unsigned *results) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  compute(index, results + index * resultCount);
}

int main() {
  unsigned *results = managed<unsigned>(count * resultCount), expected[resultCount];
  computeAll<<<count / 256, 256>>>(results);
  finish();
  for (unsigned index = 0; index < count; ++index) {
    compute(index, expected);
    for (unsigned kind = 0; kind < resultCount; ++kind)
      if (const unsigned result = results[index * resultCount + kind]; result != expected[kind]) {
        std::printf("result %u of %#x is %#x, not %#x\n", kind, index, result, expected[kind]);
        return 1;
      }
  }
}
