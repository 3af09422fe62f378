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

// The toolkit writes __vimax3_s32 and its kin for both sides, and the wrapper reads them for the device.
#pragma push_macro("__device__")
#pragma push_macro("__CUDA_ARCH__")
#undef __device__
#undef __CUDA_ARCH__
#undef __CUDA_AND_AT_LEAST_SM_70__
#undef __CUDA_AND_AT_LEAST_SM_75__
#undef __DEVICE_FUNCTIONS_HPP__
#define __device__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/device_functions.hpp>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__device__")

static inline unsigned short __nv_bswap16(unsigned short __x) { return __builtin_bswap16(__x); }
static inline unsigned __nv_bswap32(unsigned __x) { return __builtin_bswap32(__x); }
static inline unsigned long long __nv_bswap64(unsigned long long __x) { return __builtin_bswap64(__x); }

// The toolkit passes the last two arguments in another order than Clang takes them.
template <class __T>
static __device__ typename __nv_itex_trait<__T>::type
tex2Dgather(__T *__texels, cudaTextureObject_t __texture, float __x, float __y, bool *__isResident,
            int __channel = 0) __HONE_PREFERRED {
  unsigned char __resident;
  __nv_tex_surf_handler("__itex2Dgather_sparse", __texels, __texture, __x, __y, &__resident, __channel);
  *__isResident = __resident != 0;
}

// Clang's is a statement.
#undef __prof_trigger
#define __prof_trigger(counter) ({ asm volatile("pmevent %0;" : : "n"(counter)); })

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define __HONE_PAIR(value) "l"(__builtin_bit_cast(unsigned long long, value))
#define __HONE_ON_PAIRS(...)                                                                                 \
  unsigned long long __result;                                                                               \
  asm(__VA_ARGS__);                                                                                          \
  return __builtin_bit_cast(float2, __result);
#define __HONE_PAIR_ARITHMETIC(suffix, mode)                                                                 \
  static __device__ inline float2 __fadd2_##suffix(float2 __x, float2 __y) {                                 \
    __HONE_ON_PAIRS("add." mode ".f32x2 %0, %1, %2;" : "=l"(__result) : __HONE_PAIR(__x), __HONE_PAIR(__y))  \
  }                                                                                                          \
  static __device__ inline float2 __fmul2_##suffix(float2 __x, float2 __y) {                                 \
    __HONE_ON_PAIRS("mul." mode ".f32x2 %0, %1, %2;" : "=l"(__result) : __HONE_PAIR(__x), __HONE_PAIR(__y))  \
  }                                                                                                          \
  static __device__ inline float2 __ffma2_##suffix(float2 __x, float2 __y, float2 __z) {                     \
    __HONE_ON_PAIRS("fma." mode ".f32x2 %0, %1, %2, %3;" : "=l"(__result) : __HONE_PAIR(__x),                \
                    __HONE_PAIR(__y), __HONE_PAIR(__z))                                                      \
  }
__HONE_PAIR_ARITHMETIC(rn, "rn")
__HONE_PAIR_ARITHMETIC(rz, "rz")
__HONE_PAIR_ARITHMETIC(rd, "rm")
__HONE_PAIR_ARITHMETIC(ru, "rp")
#undef __HONE_PAIR_ARITHMETIC
#undef __HONE_ON_PAIRS
#undef __HONE_PAIR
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
