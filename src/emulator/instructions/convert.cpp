// cvt has hundreds of forms. Each is decoded to a chain of simple steps, of which at most one rounds.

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

template <class To, class From> To convertToFloat(From a) { return canonical(static_cast<To>(a)); }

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
  return fuseForNarrowing(static_cast<double>(a >> 32), 0x1p32, static_cast<uint32_t>(a));
}

template <class T> T clampInteger(T a, T least, T most) { return std::min(std::max(a, least), most); }

/// .rna: to nearest, ties away from zero.
uint32_t roundToTf32(float a) {
  return (std::isfinite(a) ? toWord(a) + 0x1000 : toWord(canonical(a))) & ~0x1fffU;
}

/// A value on its way from one type to another.
class Conversion {
public:
  Conversion(Decoder &decoder, size_t operand, Type from, bool flushes)
      : decoder_(decoder), value_(decoder.source(operand, from)), type_(from), flushes_(flushes) {
    if (ptx::isHalf(from)) {
      decoder.require(!isPair(from));
      then(laneByLane<widenHalf>(), decoder.constant(HalfFormat::of(from).word()));
    }
    if (from == Type::F32 && flushes)
      then(lanewise<flushed<float>>());
  }

  void to(Type type, HalfFormat format) {
    if (ptx::isFloat(type_))
      takeIntegralRounding();
    if (ptx::isHalf(type))
      toHalf(format);
    else if (type == Type::TF32 && type_ == Type::F32 && decoder_.take("rna"))
      then(laneByLane<roundToTf32>());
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

  void toFloat(Type type) {
    if (!ptx::isFloat(type_))
      extendInWord(type_);
    decoder_.forType<float, double>(type, [&]<class To> {
      const Computation step = decoder_.forType<float, double, int32_t, uint32_t, int64_t, uint64_t>(
          type_, []<class From> { return lanewise<convertToFloat<To, From>>(); });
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
      if (flushes_ && type == Type::F32)
        then(lanewise<flushed<float>>());
      if (decoder_.take("sat"))
        then(lanewise<saturated<To>>());
    });
  }

  void toHalf(HalfFormat format) {
    if (type_ == Type::F32) {
      then(lanewise<convertToFloat<double, float>>());
    } else if (type_ != Type::F64) {
      extendTo64Bits();
      then(decoder_.forType<int64_t, uint64_t>(type_,
                                               []<class T> { return laneByLane<integerForNarrowing<T>>(); }));
    }
    then(laneByLane<narrowToHalf>(), decoder_.constant(format.word()));
  }

  Decoder &decoder_;
  Slot value_;
  Type type_;
  bool flushes_;
  Computation pending_;
  std::array<Slot, 2> arguments_;
};

void decodeConvert(Decoder &decoder) {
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
    decoder.emit(laneByLane<packHalves>(),
                 {result, convert(2, decoder.temporary(to)), convert(1, decoder.temporary(to))});
  else
    convert(1, result);
}

constexpr Opcode opcodes[] = {{"cvt", decodeConvert}};

} // namespace

Family convertFamily() { return opcodes; }

} // namespace hone::emulator
