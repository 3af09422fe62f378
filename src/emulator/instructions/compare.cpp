#include "emulator/instructions/families.h"
#include "emulator/instructions/small_float.h"

#include <utility>

namespace hone::emulator {
namespace {

using ptx::Type;

enum class Relation : uint8_t { Equal, Less, AtMost, LessOrGreater, Ordered };

/// Every comparison is one of the relations, perhaps with its operands swapped or its result inverted.
struct Comparison {
  std::string_view name;
  Relation relation;
  bool swaps = false;
  bool inverts = false;
};

using enum Relation;

constexpr Comparison comparisons[] = {{"eq", Equal},
                                      {"ne", LessOrGreater},
                                      {"lt", Less},
                                      {"le", AtMost},
                                      {"gt", Less, true},
                                      {"ge", AtMost, true},
                                      {"lo", Less},
                                      {"ls", AtMost},
                                      {"hi", Less, true},
                                      {"hs", AtMost, true},
                                      {"neu", Equal, false, true},
                                      {"equ", LessOrGreater, false, true},
                                      {"num", Ordered},
                                      {"nan", Ordered, false, true},
                                      {"ltu", AtMost, true, true},
                                      {"leu", Less, true, true},
                                      {"gtu", AtMost, false, true},
                                      {"geu", Less, false, true}};

template <class T, Relation Test, bool Inverts> bool compare(T a, T b) {
  if constexpr (Test == Ordered)
    return std::isunordered(a, b) == Inverts;
  else
    return (Test == Equal    ? a == b
            : Test == Less   ? a < b
            : Test == AtMost ? a <= b
                             : a < b || a > b) != Inverts;
}

template <class T, bool Inverts> Computation computationOf(const Decoder &decoder, Relation relation) {
  switch (relation) {
  case Equal:
    return lanewise<compare<T, Equal, Inverts>>();
  case Less:
    return lanewise<compare<T, Less, Inverts>>();
  case AtMost:
    return lanewise<compare<T, AtMost, Inverts>>();
  case LessOrGreater:
    return lanewise<compare<T, LessOrGreater, Inverts>>();
  case Ordered:
    if constexpr (std::is_floating_point_v<T>)
      return lanewise<compare<T, Ordered, Inverts>>();
  }
  decoder.unsupported();
}

bool both(bool a, bool b) { return a && b; }
bool either(bool a, bool b) { return a || b; }
bool differ(bool a, bool b) { return a != b; }
template <class W> W select(W a, W b, bool first) { return first ? a : b; }

/// The test that setp and set share: a comparison, perhaps combined with a predicate.
class Test {
public:
  Test(Decoder &decoder, Type type) : decoder_(decoder), type_(type), flushes_(decoder.take("ftz")) {
    const auto *found =
        std::ranges::find_if(comparisons, [&](const Comparison &each) { return decoder.take(each.name); });
    decoder.require(found != std::end(comparisons));
    comparison_ = *found;
    if (const auto operation = decoder.takeAny({"and", "or", "xor"})) {
      combine_ = std::array{lanewise<both>(), lanewise<either>(), lanewise<differ>()}[*operation];
      // Copied, as the instruction may write that predicate first.
      other_ = decoder.temporary(Type::Pred);
      decoder.copy(other_, decoder.source(3, Type::Pred), Type::Pred);
    }
  }

  /// The second result is that of the upper halves for a pair, and else that of the opposite comparison.
  void emit(Slot result, bool second) const {
    const bool upper = second && isPair(type_);
    const Slot a = operand(1, upper), b = operand(2, upper);
    const bool inverts = comparison_.inverts != (second && !upper);
    const Computation computation =
        decoder_.forType<uint32_t, int32_t, uint64_t, int64_t, float, double, uint16_t, int16_t>(
            ptx::isHalf(type_) ? Type::F32 : type_, [&]<class T> {
              return (inverts ? computationOf<T, true> : computationOf<T, false>)(decoder_,
                                                                                  comparison_.relation);
            });
    decoder_.emit(computation, {result, comparison_.swaps ? b : a, comparison_.swaps ? a : b});
    if (other_)
      decoder_.emit(combine_, {result, result, other_});
  }

private:
  Slot operand(size_t position, bool upper) const {
    const Slot value = decoder_.source(position, type_);
    if (ptx::isHalf(type_)) {
      HalfFormat format = HalfFormat::of(type_);
      format.flushes = flushes_;
      return emitWidenedHalf(decoder_, value, format, upper);
    }
    return flushes_ && type_ == Type::F32 ? decoder_.compute(lanewise<flushed<float>>(), {value}) : value;
  }

  Decoder &decoder_;
  Type type_;
  bool flushes_;
  Comparison comparison_{};
  Computation combine_;
  Slot other_;
};

void decodeSetPredicate(Decoder &decoder) {
  const Test test(decoder, decoder.takeType());
  for (bool second = false; const ptx::Operand &result : decoder.parts(0))
    test.emit(decoder.destination(result, Type::Pred), std::exchange(second, true));
}

void decodeSet(Decoder &decoder) {
  const Type resultType = decoder.takeType(), type = decoder.takeType();
  const uint32_t truth = ptx::isHalf(resultType)   ? narrowToHalf(1, HalfFormat::of(resultType).word())
                         : resultType == Type::F32 ? toWord(1.0F)
                                                   : UINT32_MAX;
  const Test test(decoder, type);
  const auto outcome = [&](bool upper) {
    const Slot holds = decoder.temporary(Type::Pred);
    test.emit(holds, upper);
    return decoder.compute(lanewise<select<uint32_t>>(),
                           {decoder.constant(truth), decoder.constant(0), holds});
  };
  const Slot result = isPair(type)
                          ? decoder.compute(laneByLane<packHalves>(), {outcome(false), outcome(true)})
                          : outcome(false);
  decoder.copy(decoder.destination(0, resultType), result, Type::B32);
}

void emitSelect(Decoder &decoder, Type type, Slot condition) {
  decoder.emit(Decoder::forWord(type, []<class W> { return lanewise<select<W>>(); }),
               {decoder.destination(0, type), decoder.source(1, type), decoder.source(2, type), condition});
}

void decodeSelect(Decoder &decoder) {
  emitSelect(decoder, decoder.takeType(), decoder.source(3, Type::Pred));
}

void decodeSelectBySign(Decoder &decoder) {
  const Type type = decoder.takeType(), signType = decoder.takeType();
  Slot sign = decoder.source(3, signType);
  if (signType == Type::F32 && decoder.take("ftz"))
    sign = decoder.compute(lanewise<flushed<float>>(), {sign});
  const Computation atMost = decoder.forType<int32_t, float>(
      signType, []<class T> { return lanewise<compare<T, AtMost, false>>(); });
  emitSelect(decoder, type, decoder.compute(atMost, {decoder.constant(0), sign}));
}

constexpr Implementation opcodes[] = {
    {Opcode::Setp, decodeSetPredicate},
    {Opcode::Set, decodeSet},
    {Opcode::Selp, decodeSelect},
    {Opcode::Slct, decodeSelectBySign},
};

} // namespace

Family compareFamily() { return opcodes; }

} // namespace hone::emulator
