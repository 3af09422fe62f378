#include "emulator/instructions/approximations.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/float_rules.h"

namespace hone::emulator {
namespace {

using ptx::Type;

template <class T> T add(T a, T b) { return preferringSecondNan<T, std::plus{}>(a, b); }
template <class T> T subtract(T a, T b) { return preferringSecondNan<T, std::minus{}>(a, b); }
template <class T> T multiply(T a, T b) { return preferringSecondNan<T, std::multiplies{}>(a, b); }
template <class T> T multiplyAdd(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T squareRoot(T a) { return std::sqrt(a); }
template <class T> T withSignOf(T sign, T magnitude) { return std::copysign(magnitude, sign); }

// abs, neg, min and max are arithmetic too: in double precision a NaN keeps its sign, and comes out quiet.

float absoluteSingle(float a) { return std::abs(a); }
float negateSingle(float a) { return -a; }
double absoluteDouble(double a) { return std::isnan(a) ? quieted(a) : std::abs(a); }
double negateDouble(double a) { return std::isnan(a) ? quieted(a) : -a; }
template <bool Least> double extremeDouble(double a, double b) {
  return quieted(extreme<double, Least>(a, b));
}

// Twice the result, for flushedResult. No other operation rounds up to the least normal number.

float doubledProduct(float a, float b) { return 2 * a * b; }
float doubledMultiplyAdd(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
float doubledQuotient(float a, float b) { return 2 * a / b; }
float doubledReciprocal(float a) { return 2 / a; }

// The GPU's approximations are not documented to the bit. These are the exact values, rounded, which is
// within the documented error. Division keeps the GPU's two steps, so it differs from div.rn as it does
// there.

template <class T> T reciprocalRoot(T a) { return 1 / std::sqrt(double{a}); }

template <bool FullRange> float divideApproximately(float a, float b) {
  const float scale = std::abs(b) < 0x1p-126F ? 0x1p24F : FullRange && std::abs(b) > 0x1p126F ? 0.25F : 1;
  return a * scale * flushed(1 / (b * scale));
}

/// The .approx.ftz.f64 instructions see and give only the upper word, so a NaN may pass for an infinity.
template <double (*Meaning)(double)> double onUpperWord(double a) {
  const auto upperWord = [](double value) { return fromWord<double>(toWord(flushed(value)) >> 32 << 32); };
  const double result = Meaning(upperWord(a));
  return upperWord(std::isnan(result) ? fromWord<double>(INT64_MAX) : result);
}

template <auto Meaning, class = decltype(Meaning)> struct Single;

template <auto Meaning, class... Sources> struct Single<Meaning, float (*)(Sources...)> {
  [[gnu::always_inline]] static float keeping(Sources... sources) { return canonical(Meaning(sources...)); }
  [[gnu::always_inline]] static float flushing(Sources... sources) {
    return canonical(flushed(Meaning(flushed(sources)...)));
  }
  template <auto Doubled> static float flushingExactly(Sources... sources) {
    return canonical(flushedResult(Meaning(flushed(sources)...), Doubled(flushed(sources)...)));
  }

  /// Computes `Doubled` only for a warp that has a result at or below the end of the normal range.
  template <auto Doubled> static void flushIfNeeded(const Op &op, Warp &warp) {
    if (!computeUnlessTiny(op, warp, std::index_sequence_for<Sources...>()))
      vectorized<LaneLoop<flushingExactly<Doubled>>::overAllLanes>()(op, warp);
  }

  template <size_t... Position>
  [[gnu::always_inline]] static bool computeUnlessTiny(const Op &op, Warp &warp,
                                                       std::index_sequence<Position...>) {
    Lanes<float> results;
    // The least magnitude but zero, less one.
    uint32_t least = UINT32_MAX;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      results[lane] = toWord(keeping(flushed(warp.read<float>(op.slots[Position + 1], lane))...));
      least = std::min(least, (results[lane] & INT32_MAX) - 1);
    }
    if (least < toWord(std::numeric_limits<float>::min()))
      return false;
    warp.write(op.slots[0], results);
    return true;
  }
};

template <auto Meaning, auto Doubled = nullptr> Computation takeSingle(Decoder &decoder) {
  using Forms = Single<Meaning>;
  if (!decoder.take("ftz"))
    return lanewise<Forms::keeping>();
  if constexpr (std::is_null_pointer_v<decltype(Doubled)>)
    return lanewise<Forms::flushing>();
  else
    return {vectorized<Forms::template flushIfNeeded<Doubled>>(), LaneLoop<Meaning>::types};
}

template <auto ForFloat, auto ForDouble, auto Doubled = nullptr> void decodeExact(Decoder &decoder) {
  const bool isDouble = decoder.takeOne({"f32", "f64"});
  const Computation computation = isDouble ? lanewise<ForDouble>() : takeSingle<ForFloat, Doubled>(decoder);
  Slot result;
  withRounding(decoder, takeRounding(decoder), [&] { result = decoder.apply(computation); });
  if (!isDouble && decoder.take("sat"))
    decoder.emit(lanewise<saturated<float>>(), {result, result});
}

template <float (*Meaning)(float)> void decodeTranscendental(Decoder &decoder) {
  decoder.require(decoder.take("approx") && decoder.take("f32"));
  decoder.apply(takeSingle<Meaning>(decoder));
}

template <float (*ForFloat)(float), double (*ForDouble)(double), auto Doubled = nullptr>
void decodeExactOrApproximate(Decoder &decoder) {
  if (decoder.take("approx") && decoder.has("f64") && decoder.take("ftz")) {
    decoder.take("f64");
    decoder.apply(lanewise<onUpperWord<ForDouble>>());
  } else {
    decodeExact<ForFloat, ForDouble, Doubled>(decoder);
  }
}

void decodeDivide(Decoder &decoder) {
  const std::optional<unsigned> fullRange = decoder.takeAny({"approx", "full"});
  if (!fullRange)
    return decodeExact<divide<float>, divide<double>, doubledQuotient>(decoder);
  decoder.takeOne({"f32"});
  decoder.apply(*fullRange ? takeSingle<divideApproximately<true>>(decoder)
                           : takeSingle<divideApproximately<false>>(decoder));
}

template <bool Least> void decodeExtreme(Decoder &decoder) {
  if (decoder.take("xorsign") && decoder.take("abs") && decoder.take("f32"))
    decoder.apply(decoder.take("NaN")
                      ? takeSingle<withProductSign<float, extremeOrNan<float, Least>>>(decoder)
                      : takeSingle<withProductSign<float, extreme<float, Least>>>(decoder));
  else if (decoder.take("NaN"))
    decodeExact<extremeOrNan<float, Least>, extremeOrNan<double, Least>>(decoder);
  else
    decodeExact<extreme<float, Least>, extremeDouble<Least>>(decoder);
}

void decodeCopySign(Decoder &decoder) {
  decoder.apply(
      decoder.forType<float, double>(decoder.takeType(), []<class T> { return lanewise<withSignOf<T>>(); }));
}

/// `classes` is a set of FP_NAN and its kin.
template <class T> bool hasClass(T value, uint32_t classes) { return classes >> std::fpclassify(value) & 1; }

void decodeTest(Decoder &decoder) {
  constexpr uint32_t nan = 1 << FP_NAN, infinite = 1 << FP_INFINITE, subnormal = 1 << FP_SUBNORMAL;
  // PTX counts zero as normal.
  constexpr uint32_t classes[] = {~(nan | infinite), infinite, ~nan, nan, 1 << FP_NORMAL | 1 << FP_ZERO,
                                  subnormal};
  const unsigned test =
      decoder.takeOne({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = decoder.takeType();
  decoder.emit(
      decoder.forType<float, double>(type, []<class T> { return laneByLane<hasClass<T>>(); }),
      {decoder.destination(0, Type::Pred), decoder.source(1, type), decoder.constant(classes[test])});
}

constexpr Implementation opcodes[] = {
    {Opcode::Add, decodeExact<add<float>, add<double>>},
    {Opcode::Sub, decodeExact<subtract<float>, subtract<double>>},
    {Opcode::Mul, decodeExact<multiply<float>, multiply<double>, doubledProduct>},
    {Opcode::Fma, decodeExact<multiplyAdd<float>, multiplyAdd<double>, doubledMultiplyAdd>},
    {Opcode::Mad, decodeExact<multiplyAdd<float>, multiplyAdd<double>, doubledMultiplyAdd>},
    {Opcode::Abs, decodeExact<absoluteSingle, absoluteDouble>},
    {Opcode::Neg, decodeExact<negateSingle, negateDouble>},
    {Opcode::Div, decodeDivide},
    {Opcode::Rcp, decodeExactOrApproximate<reciprocal<float>, reciprocal<double>, doubledReciprocal>},
    {Opcode::Sqrt, decodeExactOrApproximate<squareRoot<float>, squareRoot<double>>},
    {Opcode::Rsqrt, decodeExactOrApproximate<reciprocalRoot<float>, reciprocalRoot<double>>},
    {Opcode::Sin, decodeTranscendental<sine>},
    {Opcode::Cos, decodeTranscendental<cosine>},
    {Opcode::Ex2, decodeTranscendental<powerOfTwo>},
    {Opcode::Lg2, decodeTranscendental<logarithm>},
    {Opcode::Tanh, decodeTranscendental<hyperbolicTangent>},
    {Opcode::Min, decodeExtreme<true>},
    {Opcode::Max, decodeExtreme<false>},
    {Opcode::CopySign, decodeCopySign},
    {Opcode::Testp, decodeTest},
};

} // namespace

Family floatFamily() { return opcodes; }

} // namespace hone::emulator
