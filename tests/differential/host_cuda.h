#pragma once

// As much of CUDA as lets the host compiler run the generated kernels. It shares nothing with the emulator.

#include <cstddef>
#include <cstdint>

using std::size_t;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

void runGrid(dim3 grid, dim3 block, void (*thread)(void *), void *closure);

template <class Thread> void runGrid(dim3 grid, dim3 block, Thread thread) {
  runGrid(grid, block, [](void *closure) { (*static_cast<Thread *>(closure))(); }, &thread);
}

// All lanes of a warp take part, whatever the mask says.
void __syncthreads();
void __syncwarp();
int __syncthreads_count(int predicate);
unsigned __ballot_sync(unsigned mask, int predicate);
unsigned __shfl_sync(unsigned mask, unsigned value, int lane);
unsigned __shfl_xor_sync(unsigned mask, unsigned value, int bits);
unsigned __shfl_down_sync(unsigned mask, unsigned value, unsigned distance);
unsigned __shfl_up_sync(unsigned mask, unsigned value, unsigned distance);
unsigned __match_any_sync(unsigned mask, unsigned value);

/// Lets the other threads of the block run.
void __nanosleep(unsigned nanoseconds);

inline void __threadfence() {}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) == ~0U; }

template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T __ldg(const T *address) { return *address; }

inline unsigned atomicAdd(unsigned *to, unsigned value) { return (*to += value) - value; }
inline void atomicSub(unsigned *to, unsigned value) { *to -= value; }
inline void atomicMax(unsigned *to, unsigned value) { *to = *to < value ? value : *to; }
inline void atomicXor(unsigned *to, unsigned value) { *to ^= value; }
inline int __popc(unsigned value) { return __builtin_popcount(value); }
inline int __clz(int value) { return value ? __builtin_clz(value) : 32; }
inline int __ffs(int value) { return __builtin_ffs(value); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) << (shift & 31) >> 32;
}

extern "C" {
int abs(int) noexcept;
double fabs(double) noexcept;
double ldexp(double, int) noexcept;
float ldexpf(float, int) noexcept;
float fminf(float, float) noexcept;
float fmaxf(float, float) noexcept;
float fabsf(float) noexcept;
float fmaf(float, float, float) noexcept;
float sqrtf(float) noexcept;
float sinf(float) noexcept;
float expf(float) noexcept;
float powf(float, float) noexcept;
}
