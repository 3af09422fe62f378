// Arithmetic on f16 and bf16, alone or in pairs: computed in a wider format, which gives the same as rounding
// once.

#include "emulator/instructions/families.h"
#include "emulator/instructions/small_float.h"

#include <cstring>

namespace hone::emulator {
namespace {

template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return std::abs(a); }
double powerOfTwo(double a) { return std::exp2(a); }
double hyperbolicTangent(double a) { return std::tanh(a); }

template <class> using Bits = uint32_t;

template <auto Meaning, class = decltype(Meaning)> struct OnHalves;

template <auto Meaning, class... Sources> struct OnHalves<Meaning, double (*)(Sources...)> {
  static uint16_t one(uint32_t format, Bits<Sources>... sources) {
    return narrowToHalf(Meaning(widenHalf(sources, format)...), format);
  }
  static uint32_t two(uint32_t format, Bits<Sources>... sources) {
    return packHalves(one(format, sources...), one(format, sources >> 16 ...));
  }
};

/// A product of two bf16 may leave the range of single precision.
float fuseBrainHalves(float a, float b, float c) {
  return floatForNarrowing(fuseForNarrowing<double>(a, b, c));
}

template <class Format, auto Meaning, class = decltype(Meaning)> struct Plainly;

template <class Format, auto Meaning, class... Sources>
struct Plainly<Format, Meaning, float (*)(Sources...)> {
  [[gnu::always_inline]] static uint32_t one(Bits<Sources>... sources) {
    return Format::narrow(Meaning(Format::widen(sources)...));
  }
  [[gnu::always_inline]] static uint32_t two(Bits<Sources>... sources) {
    return one(sources...) | one(sources >> 16 ...) << 16;
  }
};

/// The 64 halves of a register as floats, for which processors have instructions. False if the result may
/// have been rounded twice, which only an fma's can.
template <auto Meaning, size_t... Position>
[[gnu::always_inline]] inline bool computePairs(const Op &op, Warp &warp, std::index_sequence<Position...>) {
  constexpr unsigned length = 16;
  using Bits = Vector<int16_t, length>;
  using Floats = Vector<float, length>;
  using Words = Vector<uint32_t, length>;
  Lanes<uint32_t> results;
  // The least distance from a tie of normal halves, and the least magnitude but zero, less one.
  Words fromTie = ~Words{}, least = fromTie;
#pragma unroll
  for (unsigned lane = 0; lane < warpSize; lane += length / 2) {
    Floats sources[sizeof...(Position)], values;
#pragma unroll
    for (size_t position = 0; position < sizeof...(Position); ++position) {
      Vector<_Float16, length> halves;
      std::memcpy(&halves, &warp.lanes<uint32_t>(op.slots[position + 1])[lane], sizeof halves);
      sources[position] = __builtin_convertvector(halves, Floats);
    }
    if constexpr (sizeof...(Position) == 3) {
      values = __builtin_elementwise_fma(sources[Position]...);
      const auto words = __builtin_bit_cast(Words, values);
      fromTie = __builtin_elementwise_min(fromTie, (words & 0x1fff) ^ 0x1000);
      least = __builtin_elementwise_min(least, (words & INT32_MAX) - 1);
    } else {
#pragma unroll
      for (unsigned index = 0; index < length; ++index)
        values[index] = Meaning(sources[Position][index]...);
    }
    auto bits = __builtin_bit_cast(Bits, __builtin_convertvector(values, Vector<_Float16, length>));
    bits = (bits & 0x7fff) > 0x7c00 ? Bits{} + 0x7fff : bits;
    std::memcpy(&results[lane], &bits, sizeof bits);
  }
  if (__builtin_reduce_or((fromTie == 0) | (least < toWord(0x1p-14F))) != 0)
    return false;
  warp.write(op.slots[0], results);
  return true;
}

template <auto Meaning> void onPairsOfHalves(const Op &op, Warp &warp) {
  using Exact = LaneLoop<Plainly<Half, Meaning>::two>;
  constexpr size_t sources = std::size(Exact::types) - 1;
  if (!computePairs<Meaning>(op, warp, std::make_index_sequence<sources>()))
    vectorized<Exact::overAllLanes>()(op, warp);
}

/// Without modifiers, an instruction that has meanings in single precision takes those, and vectorises.
template <auto Meaning, auto ForHalf = nullptr, auto ForBrainHalf = ForHalf>
void decodeArithmetic(Decoder &decoder) {
  const ptx::Type type = decoder.takeType();
  HalfFormat format = HalfFormat::take(decoder, type);
  format.flushes = decoder.take("ftz");
  decoder.require(format.rounding == Rounding::Nearest);
  if constexpr (!std::is_null_pointer_v<decltype(ForHalf)>)
    if (format.isPlain()) {
      const Computation computation = forFormat(format, [&]<class Format> {
        using Forms = Plainly<Format, std::is_same_v<Format, Half> ? ForHalf : ForBrainHalf>;
        if constexpr (std::is_same_v<Format, Half>)
          return isPair(type)
                     ? Computation{vectorized<onPairsOfHalves<ForHalf>>(), LaneLoop<Forms::two>::types}
                     : lanewise<Forms::one>();
        else
          return isPair(type) ? lanewise<Forms::two>() : lanewise<Forms::one>();
      });
      decoder.require(decoder.operandCount() == computation.types.size());
      std::array<Slot, 5> slots{decoder.destination(0, type)};
      for (size_t position = 1; position < decoder.operandCount(); ++position)
        slots[position] = decoder.source(position, type);
      return decoder.emit(computation, slots);
    }
  const Computation computation =
      isPair(type) ? laneByLane<OnHalves<Meaning>::two>() : laneByLane<OnHalves<Meaning>::one>();
  decoder.require(decoder.operandCount() + 1 == computation.types.size());
  std::array<Slot, 5> slots{decoder.destination(0, type), decoder.constant(format.word())};
  for (size_t position = 1; position < decoder.operandCount(); ++position)
    slots[position + 1] = decoder.source(position, type);
  decoder.emit(computation, slots);
}

template <auto Meaning> void decodeApproximate(Decoder &decoder) {
  decoder.takeOne({"approx"});
  decodeArithmetic<Meaning>(decoder);
}

template <bool Least> void decodeExtreme(Decoder &decoder) {
  const bool keepsNan = decoder.take("NaN");
  if (decoder.take("xorsign") && decoder.take("abs"))
    (keepsNan ? decodeArithmetic<withProductSign<double, extremeOrNan<double, Least>>>
              : decodeArithmetic<withProductSign<double, extreme<double, Least>>>)(decoder);
  else if (keepsNan)
    decodeArithmetic<extremeOrNan<double, Least>>(decoder);
  else
    decodeArithmetic<extreme<double, Least>, extreme<float, Least>>(decoder);
}

constexpr Implementation opcodes[] = {
    {Opcode::Add, decodeArithmetic<add<double>, add<float>>},
    {Opcode::Sub, decodeArithmetic<subtract<double>, subtract<float>>},
    {Opcode::Mul, decodeArithmetic<multiply<double>, multiply<float>>},
    {Opcode::Fma, decodeArithmetic<fuseForNarrowing<double>, fuseForNarrowing<float>, fuseBrainHalves>},
    {Opcode::Neg, decodeArithmetic<negate<double>, negate<float>>},
    {Opcode::Abs, decodeArithmetic<absolute<double>, absolute<float>>},
    {Opcode::Ex2, decodeApproximate<powerOfTwo>},
    {Opcode::Tanh, decodeApproximate<hyperbolicTangent>},
    {Opcode::Min, decodeExtreme<true>},
    {Opcode::Max, decodeExtreme<false>},
};

} // namespace

Family halfFamily() { return opcodes; }

} // namespace hone::emulator
