// cvt has hundreds of forms. Each is decoded to a chain of simple steps, of which at most one rounds.
//
// A NaN keeps its sign and payload on the way to or from f64, and from bf16 or f32 to f32, which only moves
// bits. Any other step makes it canonical.

#include "emulator/instructions/families.h"
#include "emulator/instructions/small_float.h"

namespace hone::emulator {
namespace {

using ptx::Type;

template <class T, Rounding Mode> T roundToIntegral(T a) {
  using enum Rounding;
  return canonical(Mode == Nearest ? std::rint(a)
                   : Mode == Zero  ? std::trunc(a)
                   : Mode == Down  ? std::floor(a)
                                   : std::ceil(a));
}

float flushSource(float a) { return canonical(flushed(a)); }
float narrowFlushing(double a) { return flushedResult(static_cast<float>(a), static_cast<float>(2 * a)); }

template <class T> T magnitudeOf(T a) { return std::abs(a); }

template <class To, class From> To floatToInteger(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr From pastLargest = From{2} * ((Limits::max() >> 1) + 1);
  if (std::isnan(a))
    return sizeof(From) == 8 || sizeof(To) == 8 ? Word<To>{1} << (8 * sizeof(To) - 1) : 0;
  return a >= pastLargest ? Limits::max() : a <= Limits::min() ? Limits::min() : static_cast<To>(a);
}

/// Rounds to odd, so that narrowing the result is still a single rounding.
template <class T> double integerForNarrowing(T a) {
  return fuseForNarrowing<double>(static_cast<double>(a >> 32), 0x1p32, static_cast<uint32_t>(a));
}

template <class T> T clampInteger(T a, T least, T most) { return std::min(std::max(a, least), most); }

template <class Format> uint32_t narrowPlainly(float a) { return Format::narrow(a); }

enum Limit : uint32_t { NonNegative = 1, Finite = 2 };

uint32_t takeLimits(Decoder &decoder) {
  return (decoder.take("relu") ? NonNegative : 0U) | (decoder.take("satfinite") ? Finite : 0U);
}

/// `mode` is .rz, .rn or .rna, which is to nearest with ties away from zero.
uint32_t roundToTf32(float a, uint32_t mode, uint32_t limits) {
  constexpr uint32_t kept = ~0x1fffU, sign = 1U << 31, infinity = 0x7f800000;
  const uint32_t bits = toWord(a), bias = mode == 0 ? 0 : mode == 2 ? 0x1000 : 0xfff + (bits >> 13 & 1);
  // ptxas makes .rna of integer instructions, whose .satfinite steps down from a NaN as from an infinity.
  if (std::isnan(a))
    return mode == 2 ? (bits & kept) - (limits & Finite ? 0x2000 : 0) : toWord(canonical(a)) & kept;
  if ((limits & NonNegative) && (bits & sign))
    return 0;
  return ((bits & sign) | std::min((bits & ~sign) + bias, infinity - (limits & Finite ? 1 : 0))) & kept;
}

/// To e4m3 or e5m2, which always saturates.
template <int FractionBits> uint32_t narrowToByte(float a, uint32_t limits) {
  constexpr int minExponent = FractionBits == 3 ? -6 : -14;
  const float magnitude = std::min(FractionBits == 3 ? 448.0F : 57344.0F, std::abs(a));
  const int exponent = std::max(static_cast<int>(toWord(magnitude) >> 23) - 127, minExponent);
  const float scaled = magnitude * fromWord<float>((127 + FractionBits - exponent) << 23);
  const uint32_t bits = ((exponent - minExponent) << FractionBits) + static_cast<int>(std::rint(scaled));
  return std::isnan(a) ? 0x7f : !std::signbit(a) ? bits : limits & NonNegative ? 0 : bits | 0x80;
}

template <int FractionBits> uint32_t narrowToBytes(float upper, float lower, uint32_t limits) {
  return narrowToByte<FractionBits>(upper, limits) << 8 | narrowToByte<FractionBits>(lower, limits);
}

template <int FractionBits> uint32_t widenBytes(uint32_t pair, uint32_t limits) {
  const auto widen = [&](uint32_t byte) {
    const uint32_t half = FractionBits == 3 ? widenE4M3(byte) : Half::narrow(Half::widen(byte << 8));
    return (limits & NonNegative) && half > 0x7fff ? 0 : half;
  };
  return widen(pair >> 8) << 16 | widen(pair);
}

template <int FractionBits> void decodeBytePair(Decoder &decoder, bool isResult) {
  const Type other = decoder.takeType();
  const Slot limits = decoder.constant(takeLimits(decoder)), result = decoder.destination(0, Type::B32);
  decoder.require(decoder.take("rn") && (other == Type::F16x2 || (other == Type::F32 && isResult)));
  const Slot first = decoder.source(1, other);
  if (!isResult)
    return decoder.emit(lanewise<widenBytes<FractionBits>>(), {result, first, limits});
  const auto half = [&](bool upper) { return emitWidenedHalf(decoder, first, HalfFormat::of(other), upper); };
  decoder.emit(lanewise<narrowToBytes<FractionBits>>(),
               {result, other == Type::F32 ? first : half(true),
                other == Type::F32 ? decoder.source(2, other) : half(false), limits});
}

/// `format` is twice the number of bits, plus 1 if signed.
uint32_t packSaturating(int32_t upper, int32_t lower, uint32_t rest, uint32_t format) {
  const unsigned bits = format / 2;
  const int32_t mask = (1 << bits) - 1, least = format % 2 != 0 ? -(mask + 1) / 2 : 0;
  const auto field = [&](int32_t value) -> uint32_t { return std::clamp(value, least, least + mask) & mask; };
  return (rest << bits | field(upper)) << bits | field(lower);
}

void decodePack(Decoder &decoder) {
  const unsigned format = decoder.takeOne({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  decoder.require(decoder.take("sat") && decoder.take("s32"));
  decoder.emit(laneByLane<packSaturating>(),
               {decoder.destination(0, Type::B32), decoder.source(1, Type::S32), decoder.source(2, Type::S32),
                decoder.take("b32") ? decoder.source(3, Type::B32) : decoder.constant(0),
                decoder.constant((4U << format / 2) + format % 2)});
}

/// A value on its way from one type to another.
class Conversion {
public:
  Conversion(Decoder &decoder, size_t operand, Type from, bool flushes)
      : decoder_(decoder), value_(decoder.source(operand, from)), from_(from), type_(from),
        flushes_(flushes) {
    if (ptx::isHalf(from)) {
      decoder.require(!isPair(from));
      then(forFormat(HalfFormat::of(from), []<class Format> { return lanewise<Format::widen>(); }));
    }
    if (from == Type::F32 && flushes)
      then(lanewise<flushSource>());
  }

  void to(Type type, HalfFormat format) {
    if (ptx::isFloat(type_))
      takeIntegralRounding();
    if (ptx::isHalf(type))
      toHalf(format);
    else if (type == Type::TF32 && type_ == Type::F32)
      then(lanewise<roundToTf32>(), decoder_.constant(decoder_.takeOne({"rz", "rn", "rna"})),
           decoder_.constant(takeLimits(decoder_)));
    else if (ptx::isFloat(type))
      toFloat(type);
    else if (ptx::isFloat(type_))
      truncateToInteger(type);
    else
      betweenIntegers(type);
  }

  Slot finish(Slot result, Type type) {
    if (!pending_.run)
      decoder_.copy(result, value_, type);
    else
      decoder_.emit(pending_, {result, value_, arguments_[0], arguments_[1]});
    pending_ = {};
    return value_ = result;
  }

private:
  /// A step is emitted only when the next is known, so that the last can write the destination.
  void then(const Computation &step, Slot first = {}, Slot second = {}) {
    settle();
    pending_ = step;
    arguments_ = {first, second};
    type_ = step.types[0];
  }

  void settle() {
    if (pending_.run)
      finish(decoder_.temporary(type_), type_);
  }

  void takeIntegralRounding() {
    using enum Rounding;
    if (const auto mode = decoder_.takeAny({"rni", "rzi", "rmi", "rpi"}))
      then(decoder_.forType<float, double>(type_, [&]<class T> {
        return std::array{lanewise<roundToIntegral<T, Nearest>>(), lanewise<roundToIntegral<T, Zero>>(),
                          lanewise<roundToIntegral<T, Down>>(), lanewise<roundToIntegral<T, Up>>()}[*mode];
      }));
  }

  /// Extends the low bits of the value's word, as those of `type`.
  void extendInWord(Type type) {
    if (ptx::sizeOf(type) < 4)
      then(decoder_.forType<uint8_t, int8_t, uint16_t, int16_t>(type, []<class T> {
        return lanewise<resize<std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>, T>>();
      }));
  }

  void extendTo64Bits() {
    extendInWord(type_);
    if (ptx::sizeOf(type_) < 8)
      then(ptx::isSigned(type_) ? lanewise<resize<int64_t, int32_t>>()
                                : lanewise<resize<uint64_t, uint32_t>>());
  }

  void saturateInteger(Type type) {
    extendTo64Bits();
    const uint64_t most = UINT64_MAX >> (64 - 8 * ptx::sizeOf(type) + ptx::isSigned(type));
    if (ptx::isSigned(type_))
      then(laneByLane<clampInteger<int64_t>>(), decoder_.constant(ptx::isSigned(type) ? ~most : 0),
           decoder_.constant(std::min<uint64_t>(most, INT64_MAX)));
    else
      then(laneByLane<clampInteger<uint64_t>>(), decoder_.constant(uint64_t{0}), decoder_.constant(most));
  }

  void betweenIntegers(Type type) {
    if (decoder_.take("sat"))
      saturateInteger(type);
    if (ptx::sizeOf(type) == 8)
      return extendTo64Bits();
    if (ptx::sizeOf(type_) == 8)
      then(lanewise<resize<uint32_t, uint64_t>>());
    else if (ptx::sizeOf(type_) < ptx::sizeOf(type))
      extendInWord(type_);
    extendInWord(type); // The register may be wider than the type.
  }

  void truncateToInteger(Type type) {
    decoder_.take("sat");
    then(decoder_.forType<float, double>(type_, [&]<class From> {
      return decoder_.forType<int32_t, uint32_t, int64_t, uint64_t, int16_t, uint16_t, int8_t, uint8_t>(
          type, []<class To> { return lanewise<floatToInteger<To, From>>(); });
    }));
  }

  template <class To> Computation stepToFloat() {
    if constexpr (std::is_same_v<To, float>) {
      if (from_ == Type::F16)
        return lanewise<canonical<float>>();
      if (flushes_ && ptx::isFloat(from_))
        return from_ == Type::F64 ? lanewise<narrowFlushing>() : lanewise<flushed<float>>();
    }
    return decoder_.forType<float, double, int32_t, uint32_t, int64_t, uint64_t>(
        type_, []<class From> { return lanewise<resize<To, From>>(); });
  }

  void toFloat(Type type) {
    if (!ptx::isFloat(type_))
      extendInWord(type_);
    decoder_.forType<float, double>(type, [&]<class To> {
      const Computation step = stepToFloat<To>();
      const bool wasUnsigned = !ptx::isFloat(type_) && !ptx::isSigned(type_);
      const Rounding rounding = takeRounding(decoder_);
      withRounding(decoder_, rounding, [&] {
        then(step);
        if (rounding != Rounding::Nearest)
          settle();
      });
      // The host's vector code subtracts a bias, which makes -0 of 0 when rounding down.
      if (wasUnsigned && rounding == Rounding::Down)
        then(laneByLane<magnitudeOf<To>>());
      if (decoder_.take("sat"))
        then(lanewise<saturated<To>>());
    });
  }

  void toHalf(HalfFormat format) {
    if (type_ == Type::F32 && format.isPlain())
      return then(forFormat(format, []<class Format> { return lanewise<narrowPlainly<Format>>(); }));
    if (type_ == Type::F32) {
      then(lanewise<resize<double, float>>());
    } else if (type_ != Type::F64) {
      extendTo64Bits();
      then(decoder_.forType<int64_t, uint64_t>(type_,
                                               []<class T> { return laneByLane<integerForNarrowing<T>>(); }));
    }
    then(from_ == Type::F64 ? laneByLane<narrowKeepingNan>() : laneByLane<narrowToHalf>(),
         decoder_.constant(format.word()));
  }

  Decoder &decoder_;
  Slot value_;
  Type from_, type_;
  bool flushes_;
  Computation pending_;
  std::array<Slot, 2> arguments_;
};

void decodeConvert(Decoder &decoder) {
  if (decoder.take("pack"))
    return decodePack(decoder);
  if (const auto format = decoder.takeAny({"e4m3x2", "e5m2x2"})) {
    const bool isResult = !decoder.instruction().modifiers.back().starts_with('e');
    return (*format == 0 ? decodeBytePair<3> : decodeBytePair<2>)(decoder, isResult);
  }
  const Type to = decoder.takeType(), from = decoder.takeType();
  const bool flushes = decoder.take("ftz");
  const HalfFormat format = ptx::isHalf(to) ? HalfFormat::take(decoder, to) : HalfFormat{};
  const auto convert = [&](size_t operand, Slot result) {
    Conversion conversion(decoder, operand, from, flushes);
    conversion.to(to, format);
    return conversion.finish(result, to);
  };
  const Slot result = decoder.destination(0, to);
  if (isPair(to))
    decoder.emit(lanewise<packHalves>(),
                 {result, convert(2, decoder.temporary(to)), convert(1, decoder.temporary(to))});
  else
    convert(1, result);
}

constexpr Implementation opcodes[] = {{Opcode::Cvt, decodeConvert}};

} // namespace

Family convertFamily() { return opcodes; }

} // namespace hone::emulator
