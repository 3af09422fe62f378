// Device functions of the toolkit that Clang's wrapper lacks or gets wrong.
#pragma once

// The toolkit's loads and stores with cache hints are inline PTX, which Clang compiles as it stands. Clang's
// own __ldg and funnel shifts stay, as LLVM can see through them.
#undef __SM_32_INTRINSICS_HPP__
#define __ldg __toolkit_ldg
#define __funnelshift_l __toolkit_funnelshift_l
#define __funnelshift_lc __toolkit_funnelshift_lc
#define __funnelshift_r __toolkit_funnelshift_r
#define __funnelshift_rc __toolkit_funnelshift_rc
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__device__ inline int __reduce_add_sync(unsigned __mask, int __value) {
  return __nvvm_redux_sync_add(__value, __mask);
}
#endif

extern "C" {

__device__ float __nv_fast_tanhf(float);
__device__ inline float __tanhf(float __x) { return __nv_fast_tanhf(__x); }

__device__ inline unsigned short __nv_bswap16_impl(unsigned short __x) { return __builtin_bswap16(__x); }
__device__ inline unsigned __nv_bswap32_impl(unsigned __x) { return __builtin_bswap32(__x); }
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long __x) {
  return __builtin_bswap64(__x);
}

__device__ inline unsigned __nv_isGridConstant_impl(const void *__address) {
  unsigned __result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(__result) : "l"(__address));
  return __result;
}

} // extern "C"
