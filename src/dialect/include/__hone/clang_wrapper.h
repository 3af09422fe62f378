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
#define __HONE_CAS(address, expected, desired)                                                               \
  ({                                                                                                         \
    __typeof__(*(address)) __old = expected;                                                                 \
    asm volatile("" ::: "memory");                                                                           \
    __scoped_atomic_compare_exchange_n(address, &__old, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,  \
                                       __MEMORY_SCOPE_DEVICE);                                               \
    asm volatile("" ::: "memory");                                                                           \
    __old;                                                                                                   \
  })
#define __nvvm_atom_cas_gen_us __HONE_CAS
#define __nvvm_atom_cas_gen_i __HONE_CAS
#define __nvvm_atom_cas_gen_ll __HONE_CAS

// The wrapper defines these only after __vimax3_u32 and its kin, which would then compare as signed.
static inline __attribute__((device)) unsigned min(unsigned, unsigned);
static inline __attribute__((device)) unsigned max(unsigned, unsigned);

#define __HONE_IN_CLANG_WRAPPER
#include <__clang_cuda_runtime_wrapper.h>
#undef __HONE_IN_CLANG_WRAPPER

#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#undef __CUDACC__
#define __CUDACC__ 1

// Variables of the types that nvcc gives them. lowerIndexVariables turns them into special registers.
extern const __device__ __attribute__((weak)) uint3 threadIdx, blockIdx;
extern const __device__ __attribute__((weak)) dim3 blockDim, gridDim;
