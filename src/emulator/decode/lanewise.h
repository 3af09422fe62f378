#pragma once

// An instruction's meaning is a plain function of one lane's values. This file makes handlers of such
// functions.

#include "emulator/machine/simd.h"
#include "emulator/machine/warp.h"

#include <cmath>

namespace hone::emulator {

template <class T> constexpr ptx::Type ptxTypeOf() {
  using enum ptx::Type;
  constexpr ptx::Type unsignedTypes[] = {U8, U16, U32, U64}, signedTypes[] = {S8, S16, S32, S64};
  if (std::is_same_v<T, bool>)
    return Pred;
  if (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? F32 : F64;
  return (std::is_signed_v<T> ? signedTypes : unsignedTypes)[std::countr_zero(sizeof(T))];
}

/// A handler whose slots are a result and then sources, with the types of those.
struct Computation {
  Handler run = nullptr;
  std::span<const ptx::Type> types;
};

template <auto Meaning, class = decltype(Meaning)> struct LaneLoop;

template <auto Meaning, class Result, class... Sources> struct LaneLoop<Meaning, Result (*)(Sources...)> {
  static constexpr ptx::Type types[] = {ptxTypeOf<Result>(), ptxTypeOf<Sources>()...};

  static void overAllLanes(const Op &op, Warp &warp) {
    computeAll(op, warp, std::index_sequence_for<Sources...>());
  }

  static void overActiveLanes(const Op &op, Warp &warp) {
    [&]<size_t... Position>(std::index_sequence<Position...>) {
      forEachLane(warp.active, [&](unsigned lane) {
        warp.lanes<Result>(op.slots[0])[lane] =
            toWord(Meaning(warp.read<Sources>(op.slots[Position + 1], lane)...));
      });
    }(std::index_sequence_for<Sources...>());
  }

private:
  template <size_t... Position>
  [[gnu::always_inline]] static void computeAll(const Op &op, Warp &warp, std::index_sequence<Position...>) {
    Lanes<Result> results;
    for (unsigned lane = 0; lane < warpSize; ++lane) [[clang::always_inline]]
      results[lane] = toWord(Meaning(warp.read<Sources>(op.slots[Position + 1], lane)...));
    warp.write(op.slots[0], results);
  }
};

/// Computes all lanes in SIMD and keeps the active ones, so `Meaning` must be harmless for any input.
template <auto Meaning> Computation lanewise() {
  return {vectorized<LaneLoop<Meaning>::overAllLanes>(), LaneLoop<Meaning>::types};
}

/// For meanings that are rare or do not vectorise.
template <auto Meaning> Computation laneByLane() {
  return {LaneLoop<Meaning>::overActiveLanes, LaneLoop<Meaning>::types};
}

/// Like a cast: truncates, or extends by the sign of `From`.
template <class To, class From = To> To resize(From value) {
  return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): the sign is to be extended
}

/// Negation leaves a NaN's sign alone.
template <class T> T negated(T value) {
  return fromWord<T>(toWord(value) ^ (std::isnan(value) ? 0 : toWord(-T{0})));
}

} // namespace hone::emulator
