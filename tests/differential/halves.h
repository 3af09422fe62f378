#pragma once

// CUDA's 16-bit floats, or a model of their finite values for the host compiler.

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
template <int Digits, int LeastExponent> struct ShortFloat {
  ShortFloat(double exact) {
    int exponent = 0;
    __builtin_frexp(exact, &exponent);
    const int unit = (exponent < LeastExponent ? LeastExponent : exponent) - Digits;
    value = __builtin_ldexp(__builtin_nearbyint(__builtin_ldexp(exact, -unit)), unit);
  }
  explicit operator float() const { return static_cast<float>(value); }

  friend bool operator<(ShortFloat a, ShortFloat b) { return a.value < b.value; }
  friend ShortFloat operator+(ShortFloat a, ShortFloat b) { return a.value + b.value; }
  friend ShortFloat operator-(ShortFloat a, ShortFloat b) { return a.value - b.value; }
  friend ShortFloat __hmul_rn(ShortFloat a, ShortFloat b) { return a.value * b.value; }
  friend ShortFloat __hfma(ShortFloat a, ShortFloat b, ShortFloat c) { return a.value * b.value + c.value; }
  friend ShortFloat __hmax(ShortFloat a, ShortFloat b) { return a < b ? b : a; }
  friend ShortFloat __habs(ShortFloat a) { return __builtin_fabs(a.value); }
  friend ShortFloat __hneg(ShortFloat a) { return -a.value; }

  double value;
};

template <class T> struct Two {
  Two(T x, T y) : x(x), y(y) {}

  friend Two operator+(Two a, Two b) { return {a.x + b.x, a.y + b.y}; }
  friend Two operator-(Two a, Two b) { return {a.x - b.x, a.y - b.y}; }
  friend Two __hmul2_rn(Two a, Two b) { return {__hmul_rn(a.x, b.x), __hmul_rn(a.y, b.y)}; }
  friend Two __hfma2(Two a, Two b, Two c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
  friend Two __hmax2(Two a, Two b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
  friend Two __habs2(Two a) { return {__habs(a.x), __habs(a.y)}; }
  friend Two __hneg2(Two a) { return {__hneg(a.x), __hneg(a.y)}; }
  friend Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }

  T x, y;
};

using __half = ShortFloat<11, -13>;
using __nv_bfloat16 = ShortFloat<8, -125>;
using __half2 = Two<__half>;
using __nv_bfloat162 = Two<__nv_bfloat16>;
#endif
