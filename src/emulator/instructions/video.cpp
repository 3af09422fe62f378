// The SIMD video instructions, which work on the two halves or four bytes of a register.

#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

using Meaning = int (*)(int, int);

struct Form {
  Meaning meaning;
  unsigned bits;
  bool signedResult = false, signedLeft = false, signedRight = false, saturates = false, accumulates = false;
};

int partOf(uint32_t word, unsigned shift, unsigned bits, bool isSigned) {
  const uint32_t atTop = word << (32 - bits - shift);
  return isSigned ? static_cast<int32_t>(atTop) >> (32 - bits) : static_cast<int>(atTop >> (32 - bits));
}

void compute(const Op &op, Warp &warp) {
  const Form &form = *reinterpret_cast<const Form *>(op.immediate);
  const int mask = (1 << form.bits) - 1, least = form.signedResult ? -(mask + 1) / 2 : 0;
  forEachLane(warp.active, [&](unsigned lane) {
    const auto source = [&](size_t position) { return warp.read<uint32_t>(op.slots[position], lane); };
    uint32_t result = form.accumulates ? source(3) : 0;
    for (unsigned shift = 0; shift < 32; shift += form.bits) {
      int part = form.meaning(partOf(source(1), shift, form.bits, form.signedLeft),
                              partOf(source(2), shift, form.bits, form.signedRight));
      if (form.saturates)
        part = std::clamp(part, least, least + mask);
      result += form.accumulates ? part : static_cast<uint32_t>(part & mask) << shift;
    }
    warp.lanes<uint32_t>(op.slots[0])[lane] = result;
  });
}

void emitForm(Decoder &decoder, Meaning meaning, bool hasResultType) {
  Form form{meaning, decoder.opcode().ends_with('2') ? 16U : 8U};
  form.signedResult = hasResultType && ptx::isSigned(decoder.takeType());
  form.signedLeft = ptx::isSigned(decoder.takeType());
  form.signedRight = ptx::isSigned(decoder.takeType());
  form.saturates = decoder.take("sat");
  form.accumulates = decoder.take("add");
  constexpr ptx::Type word = ptx::Type::B32;
  decoder.emit({compute,
                {decoder.destination(0, word), decoder.source(1, word), decoder.source(2, word),
                 decoder.source(3, word)},
                decoder.keep(form)});
}

template <Meaning Operation> void decodeArithmetic(Decoder &decoder) { emitForm(decoder, Operation, true); }

template <auto Operation> int of(int a, int b) { return Operation(a, b); }
int average(int a, int b) { return (a + b + (a + b >= 0)) >> 1; }
int distance(int a, int b) { return std::abs(a - b); }
int least(int a, int b) { return std::min(a, b); }
int greatest(int a, int b) { return std::max(a, b); }

void decodeComparison(Decoder &decoder) {
  constexpr Meaning meanings[] = {of<std::equal_to{}>,   of<std::not_equal_to{}>, of<std::less{}>,
                                  of<std::less_equal{}>, of<std::greater{}>,      of<std::greater_equal{}>};
  emitForm(decoder, meanings[decoder.takeOne({"eq", "ne", "lt", "le", "gt", "ge"})], false);
}

constexpr Opcode opcodes[] = {
    {"vadd2", decodeArithmetic<of<std::plus{}>>},
    {"vadd4", decodeArithmetic<of<std::plus{}>>},
    {"vsub2", decodeArithmetic<of<std::minus{}>>},
    {"vsub4", decodeArithmetic<of<std::minus{}>>},
    {"vavrg2", decodeArithmetic<average>},
    {"vavrg4", decodeArithmetic<average>},
    {"vabsdiff2", decodeArithmetic<distance>},
    {"vabsdiff4", decodeArithmetic<distance>},
    {"vmin2", decodeArithmetic<least>},
    {"vmin4", decodeArithmetic<least>},
    {"vmax2", decodeArithmetic<greatest>},
    {"vmax4", decodeArithmetic<greatest>},
    {"vset2", decodeComparison},
    {"vset4", decodeComparison},
};

/// add, min and max of two 16-bit integers, which are video instructions in all but name.
void decodePair(Decoder &decoder) {
  const bool isSigned = decoder.takeOne({"u16x2", "s16x2"});
  Meaning meaning = decoder.opcode() == "add"   ? of<std::plus{}>
                    : decoder.opcode() == "min" ? least
                                                : greatest;
  // Saturating as unsigned is what turns negative results into 0.
  const Form form{meaning, 16, false, isSigned, isSigned, decoder.take("relu")};
  constexpr ptx::Type word = ptx::Type::B32;
  decoder.emit({compute,
                {decoder.destination(0, word), decoder.source(1, word), decoder.source(2, word)},
                decoder.keep(form)});
}

constexpr Opcode pairOpcodes[] = {{"add", decodePair}, {"min", decodePair}, {"max", decodePair}};

} // namespace

Family videoFamily() { return opcodes; }
Family integerPairFamily() { return pairOpcodes; }

} // namespace hone::emulator
