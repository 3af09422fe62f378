// Arithmetic on f16 and bf16, alone or in pairs: computed in double precision and rounded once.

#include "emulator/instructions/families.h"
#include "emulator/instructions/small_float.h"

namespace hone::emulator {
namespace {

double add(double a, double b) { return a + b; }
double subtract(double a, double b) { return a - b; }
double multiply(double a, double b) { return a * b; }
double negate(double a) { return -a; }
double absolute(double a) { return std::abs(a); }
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

template <auto Meaning> void decodeArithmetic(Decoder &decoder) {
  const ptx::Type type = decoder.takeType();
  HalfFormat format = HalfFormat::take(decoder, type);
  format.flushes = decoder.take("ftz");
  decoder.require(format.rounding == Rounding::Nearest);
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
  if (decoder.take("NaN"))
    decodeArithmetic<extremeOrNan<double, Least>>(decoder);
  else
    decodeArithmetic<extreme<double, Least>>(decoder);
}

constexpr Opcode opcodes[] = {
    {"add", decodeArithmetic<add>},         {"sub", decodeArithmetic<subtract>},
    {"mul", decodeArithmetic<multiply>},    {"fma", decodeArithmetic<fuseForNarrowing>},
    {"neg", decodeArithmetic<negate>},      {"abs", decodeArithmetic<absolute>},
    {"ex2", decodeApproximate<powerOfTwo>}, {"tanh", decodeApproximate<hyperbolicTangent>},
    {"min", decodeExtreme<true>},           {"max", decodeExtreme<false>},
};

} // namespace

Family halfFamily() { return opcodes; }

} // namespace hone::emulator
