#pragma once

#include "emulator/instructions/float_rules.h"

namespace hone::emulator {

/// A 16-bit floating-point format, and what an instruction's modifiers do to values of it. It fits a
/// register's word, so that a meaning can take it as a constant operand.
struct HalfFormat {
  uint8_t fractionBits;
  Rounding rounding = Rounding::Nearest;
  bool flushes = false;
  enum class Clamp : uint8_t { None, UnitInterval, NonNegative, Finite } clamp = Clamp::None;

  static HalfFormat of(ptx::Type type);
  /// The format of a result, with the rounding and clamping that the instruction asks for.
  static HalfFormat take(Decoder &decoder, ptx::Type type);
  uint32_t word() const { return std::bit_cast<uint32_t>(*this); }
};

constexpr bool isPair(ptx::Type type) { return type == ptx::Type::F16x2 || type == ptx::Type::BF16x2; }

/// Exact. `format` is a HalfFormat's word.
float widenHalf(uint16_t bits, uint32_t format);
/// Rounds once.
uint16_t narrowToHalf(double value, uint32_t format);

/// `a * b + c` rounded to odd, which narrows as the exact value would. The product must be exact.
double fuseForNarrowing(double a, double b, double c);

/// Emits ops that give the lower or upper half of a register as a float.
Slot emitWidenedHalf(Decoder &decoder, Slot bits, HalfFormat format, bool upper);
uint32_t packHalves(uint16_t low, uint16_t high);

} // namespace hone::emulator
