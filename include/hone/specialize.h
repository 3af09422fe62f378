// Tells Hone what to specialise a kernel to, where its own choice is not the best. Call these anywhere in the
// kernel, with one of its arguments, a field of one, or a __device__ or __constant__ variable. They change no
// result and make no code, and other compilers see empty functions.
#pragma once

#ifdef __CUDACC__
#define HONE_HINT __host__ __device__ __forceinline__
#else
#define HONE_HINT inline
#endif

#if defined(__HONE__) && defined(__CUDA_ARCH__)
#define HONE_MARK_VALUE(verb, value)                                                                         \
  unsigned long long bits = 0;                                                                               \
  __builtin_memcpy(&bits, &value, sizeof value);                                                             \
  asm volatile("// hone " verb " value" ::"l"(bits))
#define HONE_MARK_DATA(verb, data) asm volatile("// hone " verb " data" ::"l"(data))
#else
#define HONE_MARK_VALUE(verb, value) (void)value
#define HONE_MARK_DATA(verb, data) (void)data
#endif

namespace hone {

/// Asks for a variant for each value of a number, from its first launch on.
template <class Number> HONE_HINT void specialize(Number value) {
  static_assert(sizeof value <= 8, "name the fields of a struct one by one");
  HONE_MARK_VALUE("wants", value);
}

/// No variant will assume a value of this number.
template <class Number> HONE_HINT void neverSpecialize(Number value) {
  static_assert(sizeof value <= 8, "name the fields of a struct one by one");
  HONE_MARK_VALUE("forbids", value);
}

/// Asks for the contents of a buffer or variable to be compiled in, whether or not that seems to pay.
HONE_HINT void specializeData(const volatile void *data) { HONE_MARK_DATA("wants", data); }

/// The contents of this buffer or variable are never compiled in.
HONE_HINT void neverSpecializeData(const volatile void *data) { HONE_MARK_DATA("forbids", data); }

} // namespace hone

#undef HONE_HINT
#undef HONE_MARK_VALUE
#undef HONE_MARK_DATA
