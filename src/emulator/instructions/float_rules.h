#pragma once

// What all floating-point instructions have in common.

#include "emulator/decode/decoder.h"

#include <cmath>
#include <limits>

namespace hone::emulator {

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

/// Takes .rn, .rz, .rm or .rp; nearest if there is none.
Rounding takeRounding(Decoder &decoder);

/// Never inlined, so that the host's compiler cannot move arithmetic on memory across it.
[[gnu::noinline]] void setHostRounding(Rounding rounding);

/// Emits an op after which the host rounds that way. It must be set back before the instruction ends.
void emitRoundingMode(Decoder &decoder, Rounding rounding);

/// Makes the ops that `emit` adds round that way.
void withRounding(Decoder &decoder, Rounding rounding, const auto &emit) {
  if (rounding != Rounding::Nearest)
    emitRoundingMode(decoder, rounding);
  emit();
  if (rounding != Rounding::Nearest)
    emitRoundingMode(decoder, Rounding::Nearest);
}

/// A single-precision NaN result always has the same bits; double precision keeps its operand's payload.
template <class T> T canonical(T value) {
  if constexpr (std::is_same_v<T, float>) {
    // In bits, as the host's compiler takes all NaNs for equal and would drop a choice between two.
    const uint32_t ifNan = -static_cast<uint32_t>(std::isnan(value));
    return fromWord<float>((toWord(value) | ifNan) ^ ifNan << 31);
  }
  return value;
}

/// Sets the bit that makes a NaN a quiet one, and leaves a number alone.
template <class T> T quieted(T value) {
  constexpr Word<T> quietBit = Word<T>{1} << (std::numeric_limits<T>::digits - 2);
  return fromWord<T>(toWord(value) | (std::isnan(value) ? quietBit : 0));
}

/// Of two NaNs, a sum or product in double precision keeps the second, where the host may keep either. That
/// is an H100's choice with the operands in the order of the PTX; ptxas is free to swap them.
template <class T, auto Operation> T preferringSecondNan(T a, T b) {
  return Operation(std::is_same_v<T, double> && std::isnan(b) ? 0 : a, b);
}

template <class T> T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

/// .ftz flushes a result that would be below the normal range had it been rounded with an unbounded exponent,
/// even if it rounds to the least normal number as a subnormal. `doubled`, the same operation's result on
/// operands scaled to give twice as much, shows that.
inline float flushedResult(float result, float doubled) {
  // The result has a say because a scaled operand may overflow.
  const bool isTiny = std::max(std::abs(doubled), std::abs(result)) < 2 * std::numeric_limits<float>::min();
  return isTiny ? std::copysign(0.0F, result) : result;
}

/// .sat: into [0, 1], and NaN to 0.
template <class T> T saturated(T value) { return value > 0 ? std::min(value, T{1}) : 0; }

/// A NaN loses to a number, the second of two NaNs wins, and -0 is less than +0.
template <class T, bool Least> T extreme(T a, T b) {
  if (a == b)
    return fromWord<T>(Least ? toWord(a) | toWord(b) : toWord(a) & toWord(b));
  return std::isnan(a) || (Least ? b < a : b > a) ? b : a;
}

template <class T, bool Least> T extremeOrNan(T a, T b) {
  return std::isunordered(a, b) ? a + b : extreme<T, Least>(a, b);
}

/// .xorsign.abs: the extreme of the magnitudes, with the sign of the product.
template <class T, T (*Extreme)(T, T)> T withProductSign(T a, T b) {
  const T magnitude = Extreme(std::abs(a), std::abs(b));
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}

} // namespace hone::emulator
