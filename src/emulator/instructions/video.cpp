// The video instructions, which work on the bytes and halves of registers: on one of them, or on all at once.
//
// ptxas expands the scalar ones into integer instructions that do not always give what the ISA says. The
// emulator follows those, as an H100 ran them.

#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

using Meaning = int64_t (*)(int64_t, int64_t);
constexpr ptx::Type word = ptx::Type::B32;

/// Bits of a register, or of two with the second above the first, as a number.
struct Field {
  unsigned shift = 0, bits = 32;
  bool isSigned = false;

  int64_t of(uint64_t value) const {
    const uint64_t atTop = value << (64 - bits - shift);
    return isSigned ? static_cast<int64_t>(atTop) >> (64 - bits) : static_cast<int64_t>(atTop >> (64 - bits));
  }
  int64_t saturate(int64_t value) const {
    const int64_t count = int64_t{1} << bits, least = isSigned ? -count / 2 : 0;
    return std::clamp(value, least, least + count - 1);
  }
  uint32_t insert(uint32_t into, int64_t value) const {
    const uint32_t mask = UINT32_MAX >> (32 - bits) << shift;
    return (into & ~mask) | (static_cast<uint32_t>(value) << shift & mask);
  }
};

/// What .sat makes of a value that is bound for the field `result`.
using Saturation = int64_t (*)(Field result, int64_t value);

int64_t saturateToField(Field result, int64_t value) { return result.saturate(value); }

/// Scalar shifts saturate to the whole register, and a narrower field gets the low bits of that.
int64_t saturateToWord(Field result, int64_t value) {
  return Field{.isSigned = result.isSigned}.saturate(value);
}

/// Other scalar instructions give a byte or half its greatest value for a negative one, and have no upper
/// limit for an unsigned word.
int64_t saturateScalar(Field result, int64_t value) {
  if (result.bits < 32)
    return result.saturate(value < 0 ? INT64_MAX : value);
  return result.isSigned ? result.saturate(value) : result.of(std::max<int64_t>(value, 0));
}

struct Form {
  /// One result, from two fields of the pair of sources.
  struct Part {
    Field result, left, right;
  };

  Meaning meaning;
  std::vector<Part> parts;
  /// Null without .sat.
  Saturation saturation = nullptr;
  /// Combines each result with the third source. If null, results replace their fields in that.
  Meaning secondary = nullptr;
};

void compute(const Op &op, Warp &warp) {
  const Form &form = detailOf<Form>(op);
  forEachLane(warp.active, [&](unsigned lane) {
    const auto source = [&](size_t position) { return warp.read<uint32_t>(op.slots[position], lane); };
    const uint64_t pair = uint64_t{source(2)} << 32 | source(1);
    uint32_t result = source(3);
    for (const Form::Part &part : form.parts) {
      int64_t value = form.meaning(part.left.of(pair), part.right.of(pair));
      if (form.saturation)
        value = form.saturation(part.result, value);
      result = form.secondary ? form.secondary(value, Field{.isSigned = part.result.isSigned}.of(result))
                              : part.result.insert(result, value);
    }
    warp.lanes<uint32_t>(op.slots[0])[lane] = result;
  });
}

template <auto Operation> int64_t of(int64_t a, int64_t b) { return Operation(a, b); }
int64_t average(int64_t a, int64_t b) { return (a + b + (a + b >= 0)) >> 1; }
int64_t distance(int64_t a, int64_t b) { return std::abs(a - b); }
int64_t least(int64_t a, int64_t b) { return std::min(a, b); }
int64_t greatest(int64_t a, int64_t b) { return std::max(a, b); }

template <bool Left, bool Clamps> int64_t shift(int64_t a, int64_t amount) {
  amount = Clamps ? std::clamp<int64_t>(amount, 0, 32) : amount & 31;
  // The intermediate result has 34 bits.
  return Left ? Field{0, 34, true}.of(static_cast<uint64_t>(a) << amount) : a >> amount;
}

/// The fields that an operand's selector names, the lowest first. `choices` is how many bits they lie in.
std::vector<Field> fieldsOf(Decoder &decoder, size_t position, std::string_view fallback, bool isSigned,
                            unsigned choices) {
  std::string_view selector = decoder.operand(position).selector;
  selector = selector.empty() ? fallback : selector;
  if (selector.empty())
    return {{.isSigned = isSigned}};
  decoder.require(selector.size() > 1 && (selector[0] == 'b' || selector[0] == 'h'));
  const unsigned bits = selector[0] == 'b' ? 8 : 16;
  std::vector<Field> fields;
  for (size_t digit = selector.size(); --digit > 0;) {
    const unsigned index = selector[digit] - '0';
    decoder.require(index < choices / bits);
    fields.push_back({index * bits, bits, isSigned});
  }
  return fields;
}

Field fieldOf(Decoder &decoder, size_t position, bool isSigned) {
  return fieldsOf(decoder, position, {}, isSigned, 32)[0];
}

void emitForm(Decoder &decoder, Form form) {
  decoder.emit({compute,
                {decoder.destination(0, word), decoder.source(1, word), decoder.source(2, word),
                 decoder.operandCount() > 3 ? decoder.source(3, word) : decoder.constant(0)},
                decoder.keep(std::move(form))});
}

std::vector<Form::Part> partsAtOnce(Decoder &decoder, bool inHalves, bool signedResult, bool signedLeft,
                                    bool signedRight) {
  const std::vector<Field> lefts = fieldsOf(decoder, 1, inHalves ? "h10" : "b3210", signedLeft, 64),
                           rights = fieldsOf(decoder, 2, inHalves ? "h32" : "b7654", signedRight, 64);
  std::vector<Form::Part> parts;
  for (const Field &result : fieldsOf(decoder, 0, inHalves ? "h10" : "b3210", signedResult, 32)) {
    const unsigned index = result.shift / result.bits;
    decoder.require(index < lefts.size() && index < rights.size());
    parts.push_back({result, lefts[index], rights[index]});
  }
  return parts;
}

void decodeForm(Decoder &decoder, Meaning meaning, bool hasResultType, Saturation ifScalar = saturateScalar) {
  const bool signedResult = hasResultType && ptx::isSigned(decoder.takeType());
  const bool signedLeft = ptx::isSigned(decoder.takeType()), signedRight = ptx::isSigned(decoder.takeType());
  const char width = nameOf(decoder.opcode()).back();
  const bool isScalar = width != '2' && width != '4';
  Form form{.meaning = meaning};
  if (decoder.take("sat"))
    form.saturation = isScalar ? ifScalar : saturateToField;
  if (const auto secondary = decoder.takeAny({"add", "min", "max"}))
    form.secondary = std::array{of<std::plus{}>, least, greatest}[*secondary];
  if (!isScalar) {
    form.parts = partsAtOnce(decoder, width == '2', signedResult, signedLeft, signedRight);
  } else {
    form.parts = {{fieldOf(decoder, 0, signedResult), fieldOf(decoder, 1, signedLeft),
                   fieldOf(decoder, 2, signedRight)}};
    form.parts[0].right.shift += 32;
  }
  emitForm(decoder, std::move(form));
}

template <Meaning Operation> void decodeArithmetic(Decoder &decoder) { decodeForm(decoder, Operation, true); }

template <bool Left> void decodeShift(Decoder &decoder) {
  decodeForm(decoder, decoder.takeOne({"wrap", "clamp"}) ? shift<Left, true> : shift<Left, false>, true,
             saturateToWord);
}

void decodeComparison(Decoder &decoder) {
  constexpr Meaning meanings[] = {of<std::equal_to{}>,   of<std::not_equal_to{}>, of<std::less{}>,
                                  of<std::less_equal{}>, of<std::greater{}>,      of<std::greater_equal{}>};
  decodeForm(decoder, meanings[decoder.takeOne({"eq", "ne", "lt", "le", "gt", "ge"})], false);
}

struct MultiplyAdd {
  Field left, right;
  bool negatesProduct, negatesAddend, addsOne, saturates;
  unsigned scale;
};

void multiplyAdd(const Op &op, Warp &warp) {
  const auto &form = detailOf<MultiplyAdd>(op);
  const bool signedProduct = form.left.isSigned || form.right.isSigned || form.negatesProduct;
  const Field result{.isSigned = signedProduct || form.negatesAddend};
  forEachLane(warp.active, [&](unsigned lane) {
    const auto source = [&](size_t position) { return warp.read<uint32_t>(op.slots[position], lane); };
    // Whole registers count as signed whatever their type, which only tells how to shift and saturate the
    // sum.
    const auto asSigned = [](uint32_t bits) -> int64_t { return static_cast<int32_t>(bits); };
    const int64_t product = asSigned(form.left.of(source(1))) * asSigned(form.right.of(source(2)));
    const int64_t addend = asSigned(source(3));
    const int64_t sum =
        (form.negatesProduct ? -product : product) + (form.negatesAddend ? -addend : addend) + form.addsOne;
    const int64_t scaled = Field{form.scale, 64 - form.scale, result.isSigned}.of(sum);
    warp.lanes<uint32_t>(op.slots[0])[lane] = form.saturates ? result.saturate(scaled) : scaled;
  });
}

void decodeMultiplyAdd(Decoder &decoder) {
  decoder.takeType();
  const std::optional<unsigned> scale = decoder.takeAny({"shr7", "shr15"});
  const MultiplyAdd form{.left = fieldOf(decoder, 1, ptx::isSigned(decoder.takeType())),
                         .right = fieldOf(decoder, 2, ptx::isSigned(decoder.takeType())),
                         .negatesProduct = decoder.operand(1).negated != decoder.operand(2).negated,
                         .negatesAddend = decoder.operand(3).negated,
                         .addsOne = decoder.take("po"),
                         .saturates = decoder.take("sat"),
                         .scale = scale ? 7 + 8 * *scale : 0};
  decoder.emit({multiplyAdd,
                {decoder.destination(0, word), decoder.source(1, word), decoder.source(2, word),
                 decoder.source(3, word)},
                decoder.keep(form)});
}

constexpr Implementation opcodes[] = {
    {Opcode::Vadd, decodeArithmetic<of<std::plus{}>>},
    {Opcode::Vadd2, decodeArithmetic<of<std::plus{}>>},
    {Opcode::Vadd4, decodeArithmetic<of<std::plus{}>>},
    {Opcode::Vsub, decodeArithmetic<of<std::minus{}>>},
    {Opcode::Vsub2, decodeArithmetic<of<std::minus{}>>},
    {Opcode::Vsub4, decodeArithmetic<of<std::minus{}>>},
    {Opcode::Vavrg2, decodeArithmetic<average>},
    {Opcode::Vavrg4, decodeArithmetic<average>},
    {Opcode::Vabsdiff, decodeArithmetic<distance>},
    {Opcode::Vabsdiff2, decodeArithmetic<distance>},
    {Opcode::Vabsdiff4, decodeArithmetic<distance>},
    {Opcode::Vmin, decodeArithmetic<least>},
    {Opcode::Vmin2, decodeArithmetic<least>},
    {Opcode::Vmin4, decodeArithmetic<least>},
    {Opcode::Vmax, decodeArithmetic<greatest>},
    {Opcode::Vmax2, decodeArithmetic<greatest>},
    {Opcode::Vmax4, decodeArithmetic<greatest>},
    {Opcode::Vset, decodeComparison},
    {Opcode::Vset2, decodeComparison},
    {Opcode::Vset4, decodeComparison},
    {Opcode::Vshl, decodeShift<true>},
    {Opcode::Vshr, decodeShift<false>},
    {Opcode::Vmad, decodeMultiplyAdd},
};

/// add, min and max of two 16-bit integers, which are video instructions in all but name.
template <Meaning Operation> void decodePair(Decoder &decoder) {
  const bool isSigned = decoder.takeOne({"u16x2", "s16x2"});
  // Saturating as unsigned is what turns negative results into 0.
  emitForm(decoder, {Operation, partsAtOnce(decoder, true, false, isSigned, isSigned),
                     decoder.take("relu") ? saturateToField : nullptr});
}

constexpr Implementation pairOpcodes[] = {{Opcode::Add, decodePair<of<std::plus{}>>},
                                          {Opcode::Min, decodePair<least>},
                                          {Opcode::Max, decodePair<greatest>}};

} // namespace

Family videoFamily() { return opcodes; }
Family integerPairFamily() { return pairOpcodes; }

} // namespace hone::emulator
