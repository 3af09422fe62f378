// Clang's wrapper, with the names that we define otherwise moved out of the way.
#pragma once

#define threadIdx __clang_threadIdx
#define blockIdx __clang_blockIdx
#define blockDim __clang_blockDim
#define gridDim __clang_gridDim
#include <__clang_cuda_builtin_vars.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim

#include <time.h>
#define clock __clang_clock
#define powi __clang_powi
#define powif __clang_powif
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt

// LLVM's scoped minimum and maximum compare as signed, whatever the type.
#define __HONE_ATOM(form, constraint, address, operand)                                                      \
  ({                                                                                                         \
    __typeof__(operand) __old;                                                                               \
    asm volatile("atom." form " %0, [%1], %2;"                                                               \
                 : "=" constraint(__old)                                                                     \
                 : "l"(address), constraint(operand)                                                         \
                 : "memory");                                                                                \
    __old;                                                                                                   \
  })
#define __nvvm_atom_cta_max_gen_ui(p, v) __HONE_ATOM("cta.max.u32", "r", p, v)
#define __nvvm_atom_cta_min_gen_ui(p, v) __HONE_ATOM("cta.min.u32", "r", p, v)
#define __nvvm_atom_sys_max_gen_ui(p, v) __HONE_ATOM("sys.max.u32", "r", p, v)
#define __nvvm_atom_sys_min_gen_ui(p, v) __HONE_ATOM("sys.min.u32", "r", p, v)
#define __nvvm_atom_cta_max_gen_ull(p, v) __HONE_ATOM("cta.max.u64", "l", p, v)
#define __nvvm_atom_cta_min_gen_ull(p, v) __HONE_ATOM("cta.min.u64", "l", p, v)
#define __nvvm_atom_sys_max_gen_ull(p, v) __HONE_ATOM("sys.max.u64", "l", p, v)
#define __nvvm_atom_sys_min_gen_ull(p, v) __HONE_ATOM("sys.min.u64", "l", p, v)

// Clang's atomicCAS is sequentially consistent across the system, which costs a full fence. CUDA's is
// relaxed, though nvcc moves no access past it.
extern "C" {
__attribute__((device)) unsigned short __hone_cas_16(unsigned short *, unsigned short, unsigned short);
__attribute__((device)) int __hone_cas_32(int *, int, int);
__attribute__((device)) long long __hone_cas_64(long long *, long long, long long);
}
#define __HONE_CAS(bits, address, expected, desired)                                                         \
  ({                                                                                                         \
    asm volatile("" ::: "memory");                                                                           \
    const auto __old = __hone_cas_##bits(address, expected, desired);                                        \
    asm volatile("" ::: "memory");                                                                           \
    __old;                                                                                                   \
  })
#define __nvvm_atom_cas_gen_us(...) __HONE_CAS(16, __VA_ARGS__)
#define __nvvm_atom_cas_gen_i(...) __HONE_CAS(32, __VA_ARGS__)
#define __nvvm_atom_cas_gen_ll(...) __HONE_CAS(64, __VA_ARGS__)

// The wrapper defines these only after __vimax3_u32 and its kin, which would then compare as signed.
static inline __attribute__((device)) unsigned min(unsigned, unsigned);
static inline __attribute__((device)) unsigned max(unsigned, unsigned);

// nvcc does not warn of a function that ends in assert(false) instead of a return.
extern "C" {
static inline __attribute__((device, analyzer_noreturn)) void __assert_fail(const char *, const char *,
                                                                            unsigned, const char *);
}

// Clang's textures take two fifths of the time to read these headers. So a source is first compiled without
// them, and again if its device code comes to call this function.
#if !defined(__CUDA_ARCH__) || defined(__HONE_CUDA_WITHOUT_TEXTURES)
#define __CLANG_CUDA_TEXTURE_INTRINSICS_H__
extern "C" __attribute__((device)) void __hone_texture();
#define __nv_tex_surf_handler(...) __hone_texture()
#endif

// Only the wrapper may know that this is Clang's CUDA.
#pragma push_macro("__CUDA__")
#pragma push_macro("__NVPTX__")
#undef __CUDA__
#undef __NVPTX__
#define __CUDA__ 1
#define __NVPTX__ 1
#define __HONE_IN_CLANG_WRAPPER
#include <__clang_cuda_runtime_wrapper.h>
#undef __HONE_IN_CLANG_WRAPPER
#pragma pop_macro("__NVPTX__")
#pragma pop_macro("__CUDA__")
#undef cuuint32_t
#undef CUDA_VERSION
#pragma pop_macro("CUDA_VERSION")

#undef clock
#undef powi
#undef powif
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#undef __CUDACC__
#define __CUDACC__ 1

// Variables of the types that nvcc gives them. lowerIndexVariables turns them into special registers.
extern const __device__ __attribute__((weak)) uint3 threadIdx, blockIdx;
extern const __device__ __attribute__((weak)) dim3 blockDim, gridDim;
