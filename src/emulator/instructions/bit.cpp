#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

using ptx::Type;

template <class T> constexpr unsigned widthOf = 8 * sizeof(T);

template <class W> W bitAnd(W a, W b) { return a & b; }
template <class W> W bitOr(W a, W b) { return a | b; }
template <class W> W bitXor(W a, W b) { return a ^ b; }
template <class T> T isZero(T a) { return a == 0; }

uint32_t lookUpBits(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & -(table >> row & 1);
  return result;
}

// Shifts do not wrap: an amount past the width shifts everything out.

template <class W> W shiftLeft(W a, uint32_t amount) { return amount < widthOf<W> ? a << amount : 0; }

template <class T> T shiftRight(T a, uint32_t amount) {
  if (std::is_signed_v<T>)
    return a >> std::min(amount, widthOf<T> - 1);
  return amount < widthOf<T> ? a >> amount : 0;
}

template <bool Clamps> uint32_t limited(uint32_t amount) {
  return Clamps ? std::min(amount, 32U) : amount % 32;
}

template <bool Left, bool Clamps> uint32_t funnelShift(uint32_t low, uint32_t high, uint32_t amount) {
  const uint32_t right = Left ? 32 - limited<Clamps>(amount) : limited<Clamps>(amount);
  return shiftRight(low, right) | shiftLeft(high, 32 - right);
}

template <class W> W lowBits(uint32_t count) { return ~shiftLeft(~W{0}, count); }

template <class W> uint32_t countOnes(W a) { return std::popcount(a); }
template <class W> uint32_t countLeadingZeros(W a) { return std::countl_zero(a); }

template <class W> W reverseBits(W a) {
  return sizeof(W) == 4 ? __builtin_bitreverse32(a) : __builtin_bitreverse64(a);
}

template <class T, bool AsShift> uint32_t findLeadingBit(T a) {
  const Word<T> bits = a < 0 ? ~a : a;
  if (bits == 0)
    return UINT32_MAX;
  return AsShift ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

/// The ISA takes the low byte of a field's position and length, but ptxas does so only for 32-bit values.
template <class T> uint32_t fieldBound(uint32_t operand) { return sizeof(T) == 8 ? operand : operand & 0xff; }

template <class T> T extractField(T a, uint32_t position, uint32_t length) {
  length = fieldBound<T>(length);
  const Word<T> mask = lowBits<Word<T>>(length);
  const T field = shiftRight(a, fieldBound<T>(position));
  const bool negative = std::is_signed_v<T> && length != 0 && (shiftRight(field, length - 1) & 1) != 0;
  return negative ? field | ~mask : field & mask;
}

template <class W> W insertField(W field, W into, uint32_t position, uint32_t length) {
  position = fieldBound<W>(position);
  const W mask = shiftLeft(lowBits<W>(fieldBound<W>(length)), position);
  return (into & ~mask) | (shiftLeft(field, position) & mask);
}

template <bool Clamps> uint32_t bitMask(uint32_t position, uint32_t length) {
  return shiftLeft(lowBits<uint32_t>(limited<Clamps>(length)), limited<Clamps>(position));
}

template <class T, bool Clamps> T extendFrom(T a, uint32_t length) {
  return extractField(a, 0, limited<Clamps>(length));
}

uint32_t findNthSetBit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0)
    return shiftRight(mask, base) & 1 ? base : UINT32_MAX;
  int64_t remaining = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1)
    if ((mask >> position & 1) != 0 && --remaining == 0)
      return position;
  return UINT32_MAX;
}

uint32_t permuteBytes(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned position = 0; position < 4; ++position) {
    const uint32_t selector = selectors >> 4 * position;
    const uint32_t byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * position;
  }
  return result;
}

/// The selectors of prmt's modes f4e, b4e, rc8, ecl, ecr and rc16.
uint32_t selectorsOfMode(uint32_t mode, uint32_t choice) {
  static constexpr uint16_t selectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
      {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return selectors[mode][choice % 4];
}

void decodePermute(Decoder &decoder) {
  const Type type = decoder.takeType();
  Slot selectors = decoder.source(3, type);
  if (const auto mode = decoder.takeAny({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}))
    selectors = decoder.compute(laneByLane<selectorsOfMode>(), {decoder.constant(*mode), selectors});
  decoder.require(type == Type::B32);
  decoder.emit(lanewise<permuteBytes>(),
               {decoder.destination(0, type), decoder.source(1, type), decoder.source(2, type), selectors});
}

template <auto Choose> void logical(Decoder &decoder) {
  const Type type = decoder.takeType();
  decoder.emit(Decoder::forWord(type, Choose),
               {decoder.destination(0, type), decoder.source(1, type), decoder.source(2, type)});
}

void decodeNot(Decoder &decoder) {
  const Type type = decoder.takeType();
  Decoder::forWord(type, [&]<class W> {
    decoder.emit(lanewise<bitXor<W>>(), {decoder.destination(0, type), decoder.source(1, type),
                                         decoder.constant(type == Type::Pred ? W{1} : ~W{0})});
  });
}

bool takeClamp(Decoder &decoder) { return decoder.takeOne({"wrap", "clamp"}); }

template <auto Choose> void onIntegers(Decoder &decoder) {
  decoder.apply(decoder.forInteger(decoder.takeType(), Choose));
}
template <auto Choose> void onWords(Decoder &decoder) {
  decoder.apply(Decoder::forWord(decoder.takeType(), Choose));
}

void decodeFunnelShift(Decoder &decoder) {
  decoder.takeOne({"b32"});
  const bool left = decoder.takeOne({"r", "l"});
  if (takeClamp(decoder))
    decoder.apply(left ? lanewise<funnelShift<true, true>>() : lanewise<funnelShift<false, true>>());
  else
    decoder.apply(left ? lanewise<funnelShift<true, false>>() : lanewise<funnelShift<false, false>>());
}

void decodeFindLeadingBit(Decoder &decoder) {
  decoder.apply(decoder.forType<uint32_t, int32_t, uint64_t, int64_t>(decoder.takeType(), [&]<class T> {
    return decoder.take("shiftamt") ? laneByLane<findLeadingBit<T, true>>()
                                    : laneByLane<findLeadingBit<T, false>>();
  }));
}

void decodeExtractField(Decoder &decoder) {
  decoder.apply(decoder.forType<uint32_t, int32_t, uint64_t, int64_t>(
      decoder.takeType(), []<class T> { return lanewise<extractField<T>>(); }));
}

void decodeExtend(Decoder &decoder) {
  decoder.apply(decoder.forType<uint32_t, int32_t>(decoder.takeType(), [&]<class T> {
    return takeClamp(decoder) ? laneByLane<extendFrom<T, true>>() : laneByLane<extendFrom<T, false>>();
  }));
}

void decodeBitMask(Decoder &decoder) {
  decoder.takeOne({"b32"});
  decoder.apply(takeClamp(decoder) ? lanewise<bitMask<true>>() : lanewise<bitMask<false>>());
}

template <bool Both> bool combineWithNonZero(uint32_t value, bool other) {
  return Both ? value != 0 && other : value != 0 || other;
}

void decodeLookUp(Decoder &decoder) {
  decoder.takeOne({"b32"});
  const std::span<const ptx::Operand> results = decoder.parts(0);
  const Slot result = decoder.destination(results[0], Type::B32);
  const auto source = [&](size_t position) { return decoder.source(position, Type::B32); };
  decoder.emit(lanewise<lookUpBits>(), {result, source(1), source(2), source(3), source(4)});
  if (results.size() > 1)
    decoder.emit(decoder.takeOne({"or", "and"}) ? laneByLane<combineWithNonZero<true>>()
                                                : laneByLane<combineWithNonZero<false>>(),
                 {decoder.destination(results[1], Type::Pred), result, decoder.source(5, Type::Pred)});
}

template <Computation (*Make)()> void onB32(Decoder &decoder) {
  decoder.takeOne({"b32"});
  decoder.apply(Make());
}

constexpr Implementation opcodes[] = {
    {Opcode::And, logical<[]<class W> { return lanewise<bitAnd<W>>(); }>},
    {Opcode::Or, logical<[]<class W> { return lanewise<bitOr<W>>(); }>},
    {Opcode::Xor, logical<[]<class W> { return lanewise<bitXor<W>>(); }>},
    {Opcode::Not, decodeNot},
    {Opcode::Cnot, onIntegers<[]<class T> { return laneByLane<isZero<T>>(); }>},
    {Opcode::Lop3, decodeLookUp},
    {Opcode::Shl, onWords<[]<class W> { return lanewise<shiftLeft<W>>(); }>},
    {Opcode::Shr, onIntegers<[]<class T> { return lanewise<shiftRight<T>>(); }>},
    {Opcode::Shf, decodeFunnelShift},
    {Opcode::Popc, onWords<[]<class W> { return lanewise<countOnes<W>>(); }>},
    {Opcode::Clz, onWords<[]<class W> { return lanewise<countLeadingZeros<W>>(); }>},
    {Opcode::Brev, onWords<[]<class W> { return lanewise<reverseBits<W>>(); }>},
    {Opcode::Bfind, decodeFindLeadingBit},
    {Opcode::Bfe, decodeExtractField},
    {Opcode::Bfi, onWords<[]<class W> { return lanewise<insertField<W>>(); }>},
    {Opcode::Bmsk, decodeBitMask},
    {Opcode::Szext, decodeExtend},
    {Opcode::Fns, onB32<laneByLane<findNthSetBit>>},
    {Opcode::Prmt, decodePermute},
};

} // namespace

Family bitFamily() { return opcodes; }

} // namespace hone::emulator
