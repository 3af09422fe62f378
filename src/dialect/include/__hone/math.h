// Overloads that give calls in host and device code the types and values they have under nvcc.
#pragma once

// An integer exponent makes pow a double operation. Clang's multiply repeatedly in the type of the base.
static __device__ inline double pow(float __base, int __exponent) __HONE_PREFERRED {
  return __nv_pow(__base, __exponent);
}
static __device__ inline double pow(double __base, int __exponent) __HONE_PREFERRED {
  return __nv_pow(__base, __exponent);
}

// Clang's make infinity of zero when the exponent does not fit an int.
static __device__ inline int __hone_clamp(long __n) {
  return __n < INT_MIN ? INT_MIN : __n > INT_MAX ? INT_MAX : __n;
}
static __device__ inline double scalbln(double __x, long __n) __HONE_PREFERRED {
  return scalbn(__x, __hone_clamp(__n));
}
static __device__ inline float scalbln(float __x, long __n) __HONE_PREFERRED {
  return scalbnf(__x, __hone_clamp(__n));
}
static __device__ inline float scalblnf(float __x, long __n) __HONE_PREFERRED { return scalbln(__x, __n); }

// Clang only declares these.
static __device__ inline double nan(const char *__tag) { return __nv_nan((const signed char *)__tag); }
static __device__ inline float nanf(const char *__tag) { return __nv_nanf((const signed char *)__tag); }

static __device__ inline int __signbit(double __x) { return __signbitd(__x); }

// Clang has these for the device only, so on the host a float would become a double.
#define __HONE_HOST_FLOAT(name)                                                                              \
  static inline float name(float __x) { return name##f(__x); }
__HONE_HOST_FLOAT(erfinv)
__HONE_HOST_FLOAT(exp10)
__HONE_HOST_FLOAT(j0)
__HONE_HOST_FLOAT(j1)
__HONE_HOST_FLOAT(y0)
__HONE_HOST_FLOAT(y1)
#undef __HONE_HOST_FLOAT
static inline float jn(int __n, float __x) { return jnf(__n, __x); }
static inline float yn(int __n, float __x) { return ynf(__n, __x); }
static inline void sincos(float __x, float *__sine, float *__cosine) { sincosf(__x, __sine, __cosine); }

namespace std {
using ::pow;
using ::scalbln;
using ::scalblnf;
} // namespace std

// Clang has min and max for the device only. These are templates so that a program's own take precedence.
#define __HONE_HOST_FUNCTION(Result, name, Left, Right, value)                                               \
  template <class = void> inline Result name(Left __left, Right __right) {                                   \
    const Result __a = __left, __b = __right;                                                                \
    return value;                                                                                            \
  }
#define __HONE_INTEGER_MIN_MAX(prefix, Result, Left, Right)                                                  \
  __HONE_HOST_FUNCTION(Result, prefix##min, Left, Right, __a < __b ? __a : __b)                              \
  __HONE_HOST_FUNCTION(Result, prefix##max, Left, Right, __a > __b ? __a : __b)
#define __HONE_MIXED_SIGN_MIN_MAX(Signed)                                                                    \
  __HONE_INTEGER_MIN_MAX(, Signed, Signed, Signed)                                                           \
  __HONE_INTEGER_MIN_MAX(, unsigned Signed, unsigned Signed, Signed)                                         \
  __HONE_INTEGER_MIN_MAX(, unsigned Signed, Signed, unsigned Signed)                                         \
  __HONE_INTEGER_MIN_MAX(, unsigned Signed, unsigned Signed, unsigned Signed)
#define __HONE_FLOATING_MIN_MAX(Result, Left, Right)                                                         \
  __HONE_HOST_FUNCTION(Result, min, Left, Right, std::fmin(__a, __b))                                        \
  __HONE_HOST_FUNCTION(Result, max, Left, Right, std::fmax(__a, __b))

__HONE_MIXED_SIGN_MIN_MAX(int)
__HONE_MIXED_SIGN_MIN_MAX(long)
__HONE_MIXED_SIGN_MIN_MAX(long long)
__HONE_INTEGER_MIN_MAX(u, unsigned, unsigned, unsigned)
__HONE_INTEGER_MIN_MAX(ll, long long, long long, long long)
__HONE_INTEGER_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)
__HONE_FLOATING_MIN_MAX(float, float, float)
__HONE_FLOATING_MIN_MAX(double, float, double)
__HONE_FLOATING_MIN_MAX(double, double, float)
__HONE_FLOATING_MIN_MAX(double, double, double)

#undef __HONE_FLOATING_MIN_MAX
#undef __HONE_MIXED_SIGN_MIN_MAX
#undef __HONE_INTEGER_MIN_MAX
#undef __HONE_HOST_FUNCTION
