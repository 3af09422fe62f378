// Functions of the toolkit that Clang's headers lack, or give another type or meaning.
// RUN: %case -arch=sm_90
#include "Inputs/check.h"

#include <type_traits>

// The driver API's names, and two of Clang's own, are free.
struct CUdevice {};
int CUDA_VERSION;
__host__ __device__ float powif(float base, int) { return base; }

struct alignas(16) Pair {
  long first, second;
};
struct alignas(128) Aligned {};

__global__ void library(int *d, __int128 wide) {
  static_assert(std::is_same_v<decltype(clock()), clock_t>);
  d[0] = isnan(nanf("")) + isnan(std::nan(""));
  // A tie in the top 64 bits, which the lowest bit breaks.
  d[1] = double(wide) == -0x1.0000000000001p100;
  d[2] = __int128(double(wide)) == -((__int128(1) << 100) + (__int128(1) << 48));
  d[3] = float(static_cast<unsigned __int128>(wide)) == INFINITY;
  void *skew = malloc(16);
  const Aligned *volatile object = new Aligned;
  d[4] = size_t(object) % 128 == 0;
  delete object;
  free(skew);
}

__global__ void atomics(int *d) {
  atomicAdd(reinterpret_cast<float2 *>(d), float2{1, 2});
  d[0] = __int_as_float(d[0]) + __int_as_float(d[1]);
  Pair *pair = reinterpret_cast<Pair *>(d + 4);
  atomicExch(pair, Pair{1, 2});
  d[1] = atomicCAS(pair, Pair{1, 3}, Pair{}).second + atomicCAS_block(pair, Pair{1, 2}, Pair{5, 6}).first;
  int expected = 1;
  d[2] = __nv_atomic_compare_exchange_n(d + 3, &expected, 7, false, __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQUIRE);
  __nv_atomic_compare_exchange_n(d + 3, &expected, 7, false, __NV_ATOMIC_SEQ_CST, __NV_ATOMIC_RELAXED,
                                 __NV_THREAD_SCOPE_CLUSTER);
  __nv_atomic_sub(d + 3, 9, __NV_ATOMIC_RELAXED);
  __nv_atomic_max(d + 3, -5, __NV_ATOMIC_RELAXED);
  __nv_atomic_min(reinterpret_cast<unsigned *>(d + 3), 4, __NV_ATOMIC_RELAXED);
}

int main() {
  static_assert(std::is_same_v<decltype(exp10(1.f) + j0(1.f) + yn(1, 1.f)), float>);
  int *d = deviceInts(), *e = deviceInts();
  library<<<1, 1>>>(d, -((__int128(1) << 100) + (__int128(1) << 47) + 1));
  atomics<<<1, 1>>>(e);
  return expect(d, {2, 1, 1, 1, 1}) || expect(e, {3, 3, 0, 4, 5, 0, 6, 0}) || __vimax3_u32(1, -1, 2) != ~0U ||
         __nv_bswap16(1) != 256;
}
