// Atomics that Clang's wrapper lacks or gets wrong.
#pragma once

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#ifdef __CUDA_ARCH__
#define __HONE_ASM(...) asm volatile(__VA_ARGS__ : "memory")
#else
#define __HONE_ASM(...)
#endif

// An object as a register holds it. PTX has none of one byte.
template <size_t> struct __hone_register;
template <> struct __hone_register<1> {
  unsigned short __bits;
};
template <> struct __hone_register<2> {
  unsigned short __bits;
};
template <> struct __hone_register<4> {
  unsigned __bits;
};
template <> struct __hone_register<8> {
  unsigned long long __bits;
};
template <> struct __hone_register<16> {
  unsigned __int128 __bits;
};

enum class __hone_operation { __add, __and, __or, __xor, __min, __max, __exchange };

// The __nv_atomic functions for one order and scope. A sequentially consistent access is a fence and then an
// acquiring or a relaxed one.
template <int __Order, int __Scope = __NV_THREAD_SCOPE_SYSTEM> class __hone_atomic {
  static constexpr const char *__order() {
    return __Order == __NV_ATOMIC_RELAXED   ? ".relaxed"
           : __Order == __NV_ATOMIC_RELEASE ? ".release"
           : __Order == __NV_ATOMIC_ACQ_REL ? ".acq_rel"
                                            : ".acquire";
  }
  static constexpr const char *__storeOrder() {
    return __Order == __NV_ATOMIC_SEQ_CST ? ".relaxed" : __order();
  }

  static constexpr const char *__scope() {
    return __Scope <= __NV_THREAD_SCOPE_BLOCK ? ".cta"
#if __CUDA_ARCH__ >= 900
           : __Scope == __NV_THREAD_SCOPE_CLUSTER ? ".cluster"
#endif
           : __Scope <= __NV_THREAD_SCOPE_DEVICE ? ".gpu"
                                                 : ".sys";
  }

  static constexpr const char *__name(__hone_operation __operation) {
    return __operation == __hone_operation::__add   ? ".add"
           : __operation == __hone_operation::__and ? ".and"
           : __operation == __hone_operation::__or  ? ".or"
           : __operation == __hone_operation::__xor ? ".xor"
           : __operation == __hone_operation::__min ? ".min"
           : __operation == __hone_operation::__max ? ".max"
                                                    : ".exch";
  }

  template <class __T> static constexpr const char *__kind(__hone_operation __operation) {
    return __operation == __hone_operation::__add ? (__is_floating_point(__T) ? ".f" : ".u")
           : __operation == __hone_operation::__min || __operation == __hone_operation::__max
               ? (std::is_signed<__T>::value ? ".s" : ".u")
               : ".b";
  }

  static __device__ void __begin() {
    if (__Order == __NV_ATOMIC_SEQ_CST)
      __fence();
  }

#define __HONE_ACCESSES(bytes, bits, constraint)                                                             \
  static __device__ void __ld(const volatile void *__p, __hone_register<bytes> &__old) {                     \
    __HONE_ASM("ld%2%3.b" #bits " %0, [%1];" : "=" constraint(__old.__bits) : "l"(__p), "C"(__order()),      \
               "C"(__scope()));                                                                              \
  }                                                                                                          \
  static __device__ void __st(volatile void *__p, __hone_register<bytes> __value) {                          \
    __HONE_ASM("st%2%3.b" #bits " [%0], %1;" : : "l"(__p), constraint(__value.__bits), "C"(__storeOrder()),  \
               "C"(__scope()));                                                                              \
  }                                                                                                          \
  static __device__ void __cas(volatile void *__p, __hone_register<bytes> &__old,                            \
                               __hone_register<bytes> __value) {                                             \
    __HONE_ASM("atom%4%5.cas.b" #bits " %0, [%1], %2, %3;" : "=" constraint(__old.__bits) : "l"(__p),        \
               constraint(__old.__bits), constraint(__value.__bits), "C"(__order()), "C"(__scope()));        \
  }                                                                                                          \
  template <__hone_operation __Operation, class __T>                                                         \
  static __device__ void __atom(volatile void *__p, __hone_register<bytes> &__value) {                       \
    __HONE_ASM("atom%3%4%5%6%7 %0, [%1], %2;" : "=" constraint(__value.__bits) : "l"(__p),                   \
               constraint(__value.__bits), "C"(__order()), "C"(__scope()), "C"(__name(__Operation)),         \
               "C"(__kind<__T>(__Operation)), "C"(#bits));                                                   \
  }
  __HONE_ACCESSES(1, 8, "h")
  __HONE_ACCESSES(2, 16, "h")
  __HONE_ACCESSES(4, 32, "r")
  __HONE_ACCESSES(8, 64, "l")
  __HONE_ACCESSES(16, 128, "q")
#undef __HONE_ACCESSES

  template <class __T> static __device__ __hone_register<sizeof(__T)> __read(const __T *__object) {
    __hone_register<sizeof(__T)> __value = {};
    __builtin_memcpy(&__value, (const void *)__object, sizeof(__T));
    return __value;
  }
  template <class __T> static __device__ void __write(__T *__object, __hone_register<sizeof(__T)> __value) {
    __builtin_memcpy((void *)__object, &__value, sizeof(__T));
  }

  template <__hone_operation __Operation, class __T>
  static __device__ void __update(volatile void *__p, const __T *__operand, __T *__old) {
    auto __value = __read(__operand);
    __begin();
    __atom<__Operation, __T>(__p, __value);
    __write(__old, __value);
  }

public:
  template <class __T> using __Value = typename std::remove_cv<__T>::type;

  static __device__ void __fence() { __HONE_ASM("fence.sc%0;" : : "C"(__scope())); }

  template <__hone_operation __Operation, class __T>
  static __device__ __Value<__T> __fetch(__T *__p, __Value<__T> __operand) {
    static_assert(sizeof(__T) >= 4, "this atomic operation needs a type of 4 or 8 bytes");
    static_assert(!__is_floating_point(__T) || __Operation == __hone_operation::__add ||
                      __Operation == __hone_operation::__exchange,
                  "this atomic operation needs an integer type");
    __update<__Operation>(__p, &__operand, &__operand);
    return __operand;
  }
  template <class __T> static __device__ __Value<__T> __subtract(__T *__p, __Value<__T> __operand) {
    return __fetch<__hone_operation::__add>(__p, -__operand);
  }

  template <class __T> static __device__ void __load(const __T *__p, __Value<__T> *__result) {
    __hone_register<sizeof(__T)> __value;
    __begin();
    __ld(__p, __value);
    __write(__result, __value);
  }
  template <class __T> static __device__ __Value<__T> __loadValue(const __T *__p) {
    __Value<__T> __result;
    __load(__p, &__result);
    return __result;
  }

  template <class __T> static __device__ void __store(__T *__p, const __Value<__T> *__value) {
    __begin();
    __st(__p, __read(__value));
  }
  template <class __T> static __device__ void __storeValue(__T *__p, __Value<__T> __value) {
    __store(__p, &__value);
  }

  template <class __T>
  static __device__ void __exchange(__T *__p, const __Value<__T> *__value, __Value<__T> *__old) {
    __update<__hone_operation::__exchange>(__p, __value, __old);
  }

  template <class __T>
  static __device__ bool __compare(__T *__p, __Value<__T> *__expected, const __Value<__T> *__desired) {
    const auto __wanted = __read(__expected);
    auto __old = __wanted;
    __begin();
    __cas(__p, __old, __read(__desired));
    if (__old.__bits == __wanted.__bits)
      return true;
    __write(__expected, __old);
    return false;
  }
  template <class __T>
  static __device__ bool __compareValue(__T *__p, __Value<__T> *__expected, __Value<__T> __desired) {
    return __compare(__p, __expected, &__desired);
  }
};

// One instruction serves both outcomes of a comparison, so it needs an order as strong as either.
constexpr int __hone_either_order(int __success, int __failure) {
  return __failure == __NV_ATOMIC_RELAXED                                       ? __success
         : __success == __NV_ATOMIC_RELEASE && __failure != __NV_ATOMIC_SEQ_CST ? int(__NV_ATOMIC_ACQ_REL)
         : __success > __failure                                                ? __success
                                                                                : __failure;
}

// Macros, because the order and the scope must be constants.
#define __HONE_FETCH(operation, p, value, ...)                                                               \
  __hone_atomic<__VA_ARGS__>::template __fetch<__hone_operation::operation>(p, value)
#define __nv_atomic_fetch_add(...) __HONE_FETCH(__add, __VA_ARGS__)
#define __nv_atomic_fetch_and(...) __HONE_FETCH(__and, __VA_ARGS__)
#define __nv_atomic_fetch_or(...) __HONE_FETCH(__or, __VA_ARGS__)
#define __nv_atomic_fetch_xor(...) __HONE_FETCH(__xor, __VA_ARGS__)
#define __nv_atomic_fetch_min(...) __HONE_FETCH(__min, __VA_ARGS__)
#define __nv_atomic_fetch_max(...) __HONE_FETCH(__max, __VA_ARGS__)
#define __nv_atomic_fetch_sub(p, value, ...) __hone_atomic<__VA_ARGS__>::__subtract(p, value)
#define __nv_atomic_add(...) void(__nv_atomic_fetch_add(__VA_ARGS__))
#define __nv_atomic_and(...) void(__nv_atomic_fetch_and(__VA_ARGS__))
#define __nv_atomic_or(...) void(__nv_atomic_fetch_or(__VA_ARGS__))
#define __nv_atomic_xor(...) void(__nv_atomic_fetch_xor(__VA_ARGS__))
#define __nv_atomic_min(...) void(__nv_atomic_fetch_min(__VA_ARGS__))
#define __nv_atomic_max(...) void(__nv_atomic_fetch_max(__VA_ARGS__))
#define __nv_atomic_sub(...) void(__nv_atomic_fetch_sub(__VA_ARGS__))
#define __nv_atomic_load(p, result, ...) __hone_atomic<__VA_ARGS__>::__load(p, result)
#define __nv_atomic_load_n(p, ...) __hone_atomic<__VA_ARGS__>::__loadValue(p)
#define __nv_atomic_store(p, value, ...) __hone_atomic<__VA_ARGS__>::__store(p, value)
#define __nv_atomic_store_n(p, value, ...) __hone_atomic<__VA_ARGS__>::__storeValue(p, value)
#define __nv_atomic_exchange(p, value, old, ...) __hone_atomic<__VA_ARGS__>::__exchange(p, value, old)
#define __nv_atomic_exchange_n(...) __HONE_FETCH(__exchange, __VA_ARGS__)
#define __nv_atomic_compare_exchange(p, expected, desired, weak, success, failure, ...)                      \
  __hone_atomic<__hone_either_order(success, failure), ##__VA_ARGS__>::__compare(p, expected, desired)
#define __nv_atomic_compare_exchange_n(p, expected, desired, weak, success, failure, ...)                    \
  __hone_atomic<__hone_either_order(success, failure), ##__VA_ARGS__>::__compareValue(p, expected, desired)
#define __nv_atomic_thread_fence(...) __hone_atomic<__VA_ARGS__>::__fence()

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

template <class __T>
using __hone_if_128_bits =
    typename std::enable_if<sizeof(__T) == 16 && alignof(__T) >= 16 && __is_trivially_copyable(__T),
                            __T>::type;

// Clang's additions of vectors are not volatile, and so vanish if the result is not used.
#define __HONE_WIDE_ATOMICS(suffix, scope, qualifier)                                                        \
  template <class __T>                                                                                       \
  __device__ __hone_if_128_bits<__T> atomicCAS##suffix(__T *__p, __T __old, __T __new) {                     \
    __hone_atomic<__NV_ATOMIC_RELAXED, scope>::__compare(__p, __builtin_addressof(__old),                    \
                                                         __builtin_addressof(__new));                        \
    return __old;                                                                                            \
  }                                                                                                          \
  template <class __T> __device__ __hone_if_128_bits<__T> atomicExch##suffix(__T *__p, __T __value) {        \
    __hone_atomic<__NV_ATOMIC_RELAXED, scope>::__exchange(__p, __builtin_addressof(__value),                 \
                                                          __builtin_addressof(__value));                     \
    return __value;                                                                                          \
  }                                                                                                          \
  __device__ inline float2 atomicAdd##suffix(float2 *__p, float2 __v) __HONE_PREFERRED {                     \
    __HONE_ASM("atom" qualifier ".add.v2.f32 {%0, %1}, [%2], {%0, %1};" : "+f"(__v.x),                       \
               "+f"(__v.y) : "l"(__p));                                                                      \
    return __v;                                                                                              \
  }                                                                                                          \
  __device__ inline float4 atomicAdd##suffix(float4 *__p, float4 __v) __HONE_PREFERRED {                     \
    __HONE_ASM("atom" qualifier ".add.v4.f32 {%0, %1, %2, %3}, [%4], {%0, %1, %2, %3};" : "+f"(__v.x),       \
               "+f"(__v.y), "+f"(__v.z), "+f"(__v.w) : "l"(__p));                                            \
    return __v;                                                                                              \
  }
__HONE_WIDE_ATOMICS(, __NV_THREAD_SCOPE_DEVICE, "")
__HONE_WIDE_ATOMICS(_block, __NV_THREAD_SCOPE_BLOCK, ".cta")
__HONE_WIDE_ATOMICS(_system, __NV_THREAD_SCOPE_SYSTEM, ".sys")
#undef __HONE_WIDE_ATOMICS

#endif

#undef __HONE_ASM
