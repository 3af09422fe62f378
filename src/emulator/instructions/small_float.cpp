#include "emulator/instructions/small_float.h"

namespace hone::emulator {
namespace {

constexpr uint16_t signBit = 0x8000, canonicalNan = 0x7fff;

struct Layout {
  explicit Layout(const HalfFormat &format)
      : one(1 << format.fractionBits), infinity(signBit - one),
        minExponent(2 - (signBit >> format.fractionBits) / 2) {}

  /// The implicit bit, and so the least normal number.
  unsigned one;
  unsigned infinity;
  int minExponent;
};

double powerOfTwo(int exponent) { return fromWord<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

unsigned roundMagnitude(double magnitude, bool negative, const HalfFormat &format) {
  const Layout layout(format);
  if (std::isinf(magnitude))
    return layout.infinity;
  const int exponent = std::max(static_cast<int>(toWord(magnitude) >> 52) - 1023, layout.minExponent);
  const double scaled = magnitude * powerOfTwo(format.fractionBits - exponent);
  const bool nearest = format.rounding == Rounding::Nearest;
  const bool outwards = format.rounding == (negative ? Rounding::Down : Rounding::Up);
  const auto significand = static_cast<unsigned>(nearest    ? std::rint(scaled)
                                                 : outwards ? std::ceil(scaled)
                                                            : scaled);
  // A significand that rounds up to the next power of two carries into the exponent.
  const unsigned bits = (exponent - layout.minExponent) * layout.one + significand;
  return std::min(bits, nearest || outwards ? layout.infinity : layout.infinity - 1);
}

template <class Format> float widenAt(uint32_t bits, uint32_t shift) {
  return canonical(Format::widen(bits >> shift % 32));
}

float widenUpperHalf(uint32_t bits, uint32_t format) { return widenHalf(bits >> 16, format); }

} // namespace

HalfFormat HalfFormat::of(ptx::Type type) {
  return {.fractionBits = static_cast<uint8_t>(type == ptx::Type::F16 || type == ptx::Type::F16x2 ? 10 : 7)};
}

HalfFormat HalfFormat::take(Decoder &decoder, ptx::Type type) {
  HalfFormat format = of(type);
  format.rounding = takeRounding(decoder);
  if (const auto clamp = decoder.takeAny({"sat", "relu", "satfinite"}))
    format.clamp = static_cast<Clamp>(*clamp + 1);
  if (format.clamp == Clamp::NonNegative && decoder.take("satfinite"))
    format.clamp = Clamp::NonNegativeFinite;
  return format;
}

float widenHalf(uint16_t bits, uint32_t formatWord) {
  const auto format = std::bit_cast<HalfFormat>(formatWord);
  const Layout layout(format);
  const unsigned magnitude = bits & ~signBit;
  if (magnitude > layout.infinity)
    return bits & signBit ? -NAN : NAN; // .xorsign reads a NaN's sign too.
  const int exponent = magnitude >> format.fractionBits;
  const unsigned significand = exponent != 0    ? layout.one | (magnitude & (layout.one - 1))
                               : format.flushes ? 0
                                                : magnitude;
  const float value =
      magnitude == layout.infinity
          ? INFINITY
          : significand * powerOfTwo(std::max(exponent - 1, 0) + layout.minExponent - format.fractionBits);
  return bits & signBit ? -value : value;
}

uint16_t narrowToHalf(double value, uint32_t formatWord) {
  using enum HalfFormat::Clamp;
  const auto format = std::bit_cast<HalfFormat>(formatWord);
  if (format.clamp == UnitInterval)
    value = saturated(value);
  if (std::isnan(value))
    return canonicalNan;
  const bool negative = std::signbit(value);
  if (negative && (format.clamp == NonNegative || format.clamp == NonNegativeFinite))
    return 0;
  const Layout layout(format);
  unsigned magnitude = roundMagnitude(std::abs(value), negative, format);
  if (format.clamp == Finite || format.clamp == NonNegativeFinite)
    magnitude = std::min(magnitude, layout.infinity - 1);
  // The rule is that of flushedResult.
  if (format.flushes && magnitude <= layout.one &&
      roundMagnitude(2 * std::abs(value), negative, format) < 2 * layout.one)
    magnitude = 0;
  return magnitude | (negative ? signBit : 0);
}

uint16_t narrowKeepingNan(double value, uint32_t formatWord) {
  const auto format = std::bit_cast<HalfFormat>(formatWord);
  if (!std::isnan(value) || format.clamp == HalfFormat::Clamp::UnitInterval)
    return narrowToHalf(value, formatWord);
  const Layout layout(format);
  const unsigned payload = toWord(quieted(value)) >> (52 - format.fractionBits) & (layout.one - 1);
  return (std::signbit(value) ? signBit : 0) | layout.infinity | payload;
}

Slot emitWidenedHalf(Decoder &decoder, Slot bits, HalfFormat format, bool upper) {
  if (!format.flushes)
    return decoder.compute(forFormat(format, []<class Format> { return lanewise<widenAt<Format>>(); }),
                           {bits, decoder.constant(upper ? 16 : 0)});
  return decoder.compute(upper ? laneByLane<widenUpperHalf>() : laneByLane<widenHalf>(),
                         {bits, decoder.constant(format.word())});
}

} // namespace hone::emulator
