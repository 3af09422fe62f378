// The parts of the C and C++ libraries that nvcc has on the device and Clang lacks.
#pragma once

static __device__ inline clock_t clock() { return clock64(); }

extern "C" __device__ void *__cuda_syscall_aligned_malloc(size_t, size_t);
static __device__ inline void *__nv_aligned_device_malloc(size_t __size, size_t __alignment) {
  return __cuda_syscall_aligned_malloc(__size, __alignment);
}

#ifdef __cpp_aligned_new
__device__ inline void *operator new(size_t __size, std::align_val_t __alignment) {
  return __nv_aligned_device_malloc(__size, size_t(__alignment));
}
__device__ inline void *operator new[](size_t __size, std::align_val_t __alignment) {
  return __nv_aligned_device_malloc(__size, size_t(__alignment));
}
__device__ inline void operator delete(void *__p, std::align_val_t) noexcept { free(__p); }
__device__ inline void operator delete[](void *__p, std::align_val_t) noexcept { free(__p); }
__device__ inline void operator delete(void *__p, size_t, std::align_val_t) noexcept { free(__p); }
__device__ inline void operator delete[](void *__p, size_t, std::align_val_t) noexcept { free(__p); }
#endif

// Clang's printf takes only scalars, so fix_its.cpp turns to __hone_printf where a call passes it a
// structure. That lays the arguments out for vprintf: each promoted, and at its own alignment.
template <class __T, bool = __is_arithmetic(__T) || __is_enum(__T)> struct __hone_promoted {
  using type = __T;
};
template <class __T> struct __hone_promoted<__T, true> {
  using type = typename std::conditional<__is_floating_point(__T), double,
                                         typename std::conditional<(sizeof(__T) < 4), int, __T>::type>::type;
};

template <class __T> __device__ int __hone_append(char *__buffer, size_t &__size, const __T &__argument) {
  __size = (__size + alignof(__T) - 1) / alignof(__T) * alignof(__T);
  __builtin_memcpy(__buffer + __size, __builtin_addressof(__argument), sizeof(__T));
  __size += sizeof(__T);
  return 0;
}

__host__ __device__ inline int __hone_printf(const char *__format) { return printf(__format); }

template <class... __Arguments>
__host__ __device__ int __hone_printf(const char *__format, __Arguments... __arguments) {
#ifndef __CUDA_ARCH__
  return printf(__format, __arguments...);
#else
  struct alignas(16) __Slot {
    typename std::aligned_union<8, __Arguments...>::type __room;
  } __slots[sizeof...(__Arguments)];
  size_t __size = 0;
  const int __inOrder[] = {__hone_append(
      (char *)__slots, __size, static_cast<typename __hone_promoted<__Arguments>::type>(__arguments))...};
  return vprintf(__format, (const char *)__slots);
#endif
}

namespace std {
using ::__hone_printf;
using ::clock;
using ::printf;
} // namespace std
