#include "emulator/instructions/families.h"

#include <limits>

namespace hone::emulator {
namespace {

using ptx::Type;

/// Twice as wide as `T`, with its sign.
template <class T>
using Wider =
    std::tuple_element_t<std::countr_zero(sizeof(T)) - 1,
                         std::conditional_t<std::is_signed_v<T>, std::tuple<int32_t, int64_t, __int128>,
                                            std::tuple<uint32_t, uint64_t, unsigned __int128>>>;

template <class W> W add(W a, W b) { return a + b; }
template <class W> W subtract(W a, W b) { return a - b; }
template <class W> W negate(W a) { return -a; }
template <class W> W multiplyLow(W a, W b) { return a * b; }
template <class W> W multiplyAddLow(W a, W b, W c) { return a * b + c; }
template <class T> Wider<T> multiplyWide(T a, T b) { return Wider<T>{a} * b; }
template <class T> T multiplyHigh(T a, T b) { return multiplyWide(a, b) >> 8 * sizeof(T); }
template <class T> T absolute(T a) { return a < 0 ? -toWord(a) : a; }
template <class T> T minimum(T a, T b) { return a < b ? a : b; }
template <class T> T maximum(T a, T b) { return a < b ? b : a; }
template <class T> T addDistance(T a, T b, T c) {
  return toWord(maximum(a, b)) - toWord(minimum(a, b)) + toWord(c);
}

int32_t saturated(int64_t value) { return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX); }
int32_t addSaturating(int32_t a, int32_t b) { return saturated(int64_t{a} + b); }
int32_t subtractSaturating(int32_t a, int32_t b) { return saturated(int64_t{a} - b); }

template <class T, unsigned Shift> uint32_t multiply24(T a, T b) {
  const auto low24 = [](T value) { return static_cast<T>(toWord(value) << 8) >> 8; };
  return multiplyWide<T>(low24(a), low24(b)) >> Shift;
}

// PTX leaves division by zero open. The code that ptxas makes gives all ones, as quotient and as remainder.

template <class T> T divide(T a, T b) {
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  const T divisor = b == 0 || negates ? 1 : b;
  // Double precision is exact for 32 bits, and unlike integer division it has a SIMD form.
  const auto quotient = static_cast<T>(std::conditional_t<sizeof(T) < 8, double, T>(a) / divisor);
  return b == 0 ? -1 : negates ? -toWord(a) : quotient;
}

template <class T> T remainder(T a, T b) {
  return b == 0 ? -1 : toWord(a) - toWord(divide(a, b)) * toWord(b);
}

/// As on the GPU, a subtraction adds the complement, so there the carry flag means that nothing was borrowed.
template <class W, bool Subtracts> Wider<W> fullSum(W a, W b, bool carry) {
  return Wider<W>{a} + (Subtracts ? ~b : b) + carry;
}

template <class W, bool Subtracts> W withCarry(W a, W b, bool carry) {
  return fullSum<W, Subtracts>(a, b, carry);
}

template <class W, bool Subtracts> bool carryOut(W a, W b, bool carry) {
  return fullSum<W, Subtracts>(a, b, carry) >> 8 * sizeof(W) != 0;
}

/// The dot product of `a`'s bytes or halves with the bytes of `b`, plus `c`.
template <class A, class B> uint32_t dotProduct(uint32_t a, uint32_t b, uint32_t c) {
  for (unsigned part = 0; part < 4 / sizeof(A); ++part)
    c += static_cast<A>(a >> part * 8 * sizeof(A)) * static_cast<B>(b >> part * 8);
  return c;
}

uint32_t upperHalf(uint32_t value) { return value >> 16; }

/// `a` plus or minus `b`, for all of add, sub, mad and their forms with a carry.
template <bool Subtracts> void emitSum(Decoder &decoder, Type type, Slot a, Slot b) {
  const bool carriesIn = effectsOf(decoder.instruction()).has(ptx::Effect::ReadsCarry),
             carriesOut = decoder.take("cc");
  const Slot result = decoder.destination(0, type);
  if (type == Type::S32 && !carriesIn && !carriesOut && decoder.take("sat"))
    return decoder.emit(laneByLane<Subtracts ? subtractSaturating : addSaturating>(), {result, a, b});
  Decoder::forWord(type, [&]<class W> {
    if (!carriesIn && !carriesOut)
      return decoder.emit(lanewise<Subtracts ? subtract<W> : add<W>>(), {result, a, b});
    const Slot carryIn = carriesIn ? decoder.carry() : decoder.constant(Subtracts);
    const Slot carry =
        carriesOut ? decoder.compute(lanewise<carryOut<W, Subtracts>>(), {a, b, carryIn}) : Slot{};
    decoder.emit(lanewise<withCarry<W, Subtracts>>(), {result, a, b, carryIn});
    if (carry)
      decoder.copy(decoder.carry(), carry, Type::Pred);
  });
}

template <bool Subtracts> void decodeSum(Decoder &decoder) {
  const Type type = decoder.takeType();
  emitSum<Subtracts>(decoder, type, decoder.source(1, type), decoder.source(2, type));
}

Computation takeProduct(Decoder &decoder, Type type) {
  if (decoder.instruction().is(Opcode::Mul24, Opcode::Mad24))
    return decoder.forType<uint32_t, int32_t>(type, [&]<class T> {
      return decoder.takeOne({"lo", "hi"}) ? laneByLane<multiply24<T, 16>>() : lanewise<multiply24<T, 0>>();
    });
  if (decoder.take("wide"))
    return decoder.forType<uint32_t, int32_t, uint16_t, int16_t>(
        type, []<class T> { return lanewise<multiplyWide<T>>(); });
  if (decoder.takeOne({"lo", "hi"}))
    return decoder.forInteger(type, []<class T> { return lanewise<multiplyHigh<T>>(); });
  return Decoder::forWord(type, []<class W> { return lanewise<multiplyLow<W>>(); });
}

void decodeMultiply(Decoder &decoder) { decoder.apply(takeProduct(decoder, decoder.takeType())); }

void decodeMultiplyAdd(Decoder &decoder) {
  const Type type = decoder.takeType();
  if (decoder.opcode() == Opcode::Mad && !decoder.has("cc") && decoder.take("lo")) {
    decoder.apply(Decoder::forWord(type, []<class W> { return lanewise<multiplyAddLow<W>>(); }));
    return;
  }
  const Computation multiply = takeProduct(decoder, type);
  const Slot product = decoder.compute(multiply, {decoder.source(1, type), decoder.source(2, type)});
  const Type sumType = multiply.types[0];
  emitSum<false>(decoder, sumType, product, decoder.source(3, sumType));
}

template <bool Least> void decodeExtreme(Decoder &decoder) {
  const Type type = decoder.takeType();
  const Slot result = decoder.apply(
      decoder.forInteger(type, []<class T> { return lanewise<Least ? minimum<T> : maximum<T>>(); }));
  if (type == Type::S32 && decoder.take("relu"))
    decoder.emit(lanewise<maximum<int32_t>>(), {result, result, decoder.constant(0)});
}

template <class Unsigned> void decodeDotProduct(Decoder &decoder) {
  const bool signedA = ptx::isSigned(decoder.takeType()), signedB = ptx::isSigned(decoder.takeType());
  const auto choose = [&]<class A> {
    return signedB ? lanewise<dotProduct<A, int8_t>>() : lanewise<dotProduct<A, uint8_t>>();
  };
  Slot b = decoder.source(2, Type::U32);
  if (sizeof(Unsigned) == 2 && decoder.takeOne({"lo", "hi"}))
    b = decoder.compute(laneByLane<upperHalf>(), {b});
  decoder.emit(
      signedA ? choose.template operator()<std::make_signed_t<Unsigned>>()
              : choose.template operator()<Unsigned>(),
      {decoder.destination(0, Type::U32), decoder.source(1, Type::U32), b, decoder.source(3, Type::U32)});
}

/// Decodes an instruction that has nothing but an integer type.
template <auto Choose> void plain(Decoder &decoder) {
  decoder.apply(decoder.forInteger(decoder.takeType(), Choose));
}

constexpr Implementation opcodes[] = {
    {Opcode::Add, decodeSum<false>},
    {Opcode::Addc, decodeSum<false>},
    {Opcode::Sub, decodeSum<true>},
    {Opcode::Subc, decodeSum<true>},
    {Opcode::Mul, decodeMultiply},
    {Opcode::Mul24, decodeMultiply},
    {Opcode::Mad, decodeMultiplyAdd},
    {Opcode::Madc, decodeMultiplyAdd},
    {Opcode::Mad24, decodeMultiplyAdd},
    {Opcode::Min, decodeExtreme<true>},
    {Opcode::Max, decodeExtreme<false>},
    {Opcode::Dp4a, decodeDotProduct<uint8_t>},
    {Opcode::Dp2a, decodeDotProduct<uint16_t>},
    {Opcode::Neg, plain<[]<class T> { return lanewise<negate<Word<T>>>(); }>},
    {Opcode::Abs, plain<[]<class T> { return lanewise<absolute<T>>(); }>},
    {Opcode::Sad, plain<[]<class T> { return laneByLane<addDistance<T>>(); }>},
    {Opcode::Div, plain<[]<class T> { return lanewise<divide<T>>(); }>},
    {Opcode::Rem, plain<[]<class T> { return lanewise<remainder<T>>(); }>},
};

} // namespace

Family integerFamily() { return opcodes; }

} // namespace hone::emulator
