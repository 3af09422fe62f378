#pragma once

#include "emulator/instructions/float_rules.h"

namespace hone::emulator {

/// A 16-bit floating-point format, and what an instruction's modifiers do to values of it. It fits a
/// register's word, so that a meaning can take it as a constant operand.
struct HalfFormat {
  uint8_t fractionBits;
  Rounding rounding = Rounding::Nearest;
  bool flushes = false;
  enum class Clamp : uint8_t {
    None,
    UnitInterval,
    NonNegative,
    Finite,
    NonNegativeFinite
  } clamp = Clamp::None;

  static HalfFormat of(ptx::Type type);
  /// The format of a result, with the rounding and clamping that the instruction asks for.
  static HalfFormat take(Decoder &decoder, ptx::Type type);
  bool isPlain() const { return rounding == Rounding::Nearest && !flushes && clamp == Clamp::None; }
  uint32_t word() const { return std::bit_cast<uint32_t>(*this); }
};

constexpr bool isPair(ptx::Type type) { return type == ptx::Type::F16x2 || type == ptx::Type::BF16x2; }

/// Exact. `format` is a HalfFormat's word.
float widenHalf(uint16_t bits, uint32_t format);
/// Rounds once.
uint16_t narrowToHalf(double value, uint32_t format);
/// The same, but a NaN keeps its sign and the top of its payload.
uint16_t narrowKeepingNan(double value, uint32_t format);

/// `a * b + c` rounded to odd, which narrows as the exact value would. The product must be exact.
template <class T> T fuseForNarrowing(T a, T b, T c) {
  const T product = a * b, sum = product + c;
  const T addend = sum - product, error = (product - (sum - addend)) + (c - addend);
  // An infinite sum has no number for its error.
  const Word<T> inexact = std::abs(error) > 0,
                tooLarge = inexact & (toWord(sum) ^ toWord(error)) >> (8 * sizeof(T) - 1);
  return fromWord<T>((toWord(sum) - tooLarge) | inexact);
}

/// Rounded to odd, which narrows to 16 bits or fewer as `value` would.
inline float floatForNarrowing(double value) {
  const auto nearest = static_cast<float>(value);
  const uint32_t bits = toWord(nearest), inexact = nearest != value && value == value;
  return fromWord<float>((bits - (std::abs(nearest) > std::abs(value))) | inexact);
}

// The two formats with rounding to nearest and no other modifier, in a way that vectorises. Only the low 16
// bits of a word count.

struct Half {
  static float widen(uint32_t bits) { return std::bit_cast<_Float16>(static_cast<uint16_t>(bits)); }
  static uint32_t narrow(float value) {
    const uint32_t bits = std::bit_cast<uint16_t>(static_cast<_Float16>(value));
    return (bits & 0x7fff) > 0x7c00 ? 0x7fff : bits;
  }
};

struct BrainHalf {
  static float widen(uint32_t bits) { return fromWord<float>(bits << 16); }
  static uint32_t narrow(float value) {
    const uint32_t bits = toWord(value);
    return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

/// Calls `choose.operator()<Half>()` or the same with BrainHalf.
auto forFormat(HalfFormat format, const auto &choose) {
  return format.fractionBits == 10 ? choose.template operator()<Half>()
                                   : choose.template operator()<BrainHalf>();
}

/// Of the low byte.
inline float valueOfE4M3(uint32_t bits) {
  return Half::widen((bits & 0x7f) == 0x7f ? 0x7fff : (bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

/// The low byte, as an f16.
inline uint32_t widenE4M3(uint32_t bits) { return Half::narrow(valueOfE4M3(bits)); }

/// Emits ops that give the lower or upper half of a register as a float.
Slot emitWidenedHalf(Decoder &decoder, Slot bits, HalfFormat format, bool upper);
inline uint32_t packHalves(uint16_t low, uint16_t high) { return low | uint32_t{high} << 16; }

} // namespace hone::emulator
