#pragma once

#include "emulator/machine/code.h"

// Hot code is plain loops over lanes, compiled once for any processor and once for AVX2 with FMA. Only
// what is inlined into these wrappers gets the wider instructions, so their helpers are marked always_inline.
// The matrix instructions are also compiled for AVX-512.

#if defined(__x86_64__)
#define HONE_WIDE_SIMD gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define HONE_WIDEST_SIMD                                                                                     \
  gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")
#else
#define HONE_WIDE_SIMD
#define HONE_WIDEST_SIMD
#endif

namespace hone::emulator {

/// Whether the processor has the wider instructions, and the widest. Tests clear these to reach the other
/// code.
extern bool useWideSimd, useWidestSimd;

template <Handler Run> [[gnu::flatten, HONE_WIDE_SIMD]] void runWide(const Op &op, Warp &warp) {
  Run(op, warp);
}

/// The build of a handler that suits this processor.
template <Handler Run> Handler vectorized() { return useWideSimd ? runWide<Run> : Run; }

[[gnu::flatten, HONE_WIDE_SIMD]] void callWide(const auto &action) { action(); }

void withBestSimd(const auto &action) { useWideSimd ? callWide(action) : action(); }

template <Handler Run> [[gnu::flatten, HONE_WIDEST_SIMD]] void runWidest(const Op &op, Warp &warp) {
  Run(op, warp);
}

template <Handler Run> Handler widestVectorized() {
  return useWidestSimd ? runWidest<Run> : vectorized<Run>();
}

[[gnu::flatten, HONE_WIDEST_SIMD]] void callWidest(const auto &action) { action(); }

void withWidestSimd(const auto &action) { useWidestSimd ? callWidest(action) : withBestSimd(action); }

} // namespace hone::emulator
