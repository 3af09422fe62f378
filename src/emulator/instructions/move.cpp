#include "emulator/decode/special_registers.h"
#include "emulator/instructions/families.h"
#include "emulator/machine/addressing.h"
#include "emulator/machine/cluster.h"

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

/// Appends `part` below what has been packed so far.
template <class W> W shiftIn(W packed, uint32_t part, uint32_t bits) {
  return packed << bits % (8 * sizeof(W)) | (part & UINT32_MAX >> (32 - bits) % 32);
}

template <class W> uint32_t partAt(W packed, uint32_t position) {
  return packed >> position % (8 * sizeof(W));
}

template <class W> void emitPack(Decoder &decoder, Type type) {
  const std::span<const ptx::Operand> parts = decoder.parts(1);
  const Slot bits = decoder.constant<uint32_t>(8 * ptx::sizeOf(type) / parts.size());
  Slot packed = decoder.source(parts.back(), type);
  for (size_t position = parts.size() - 1; position-- > 0;) {
    const Slot next = position == 0 ? decoder.destination(0, type) : decoder.temporary(type);
    decoder.emit(lanewise<shiftIn<W>>(), {next, packed, decoder.source(parts[position], Type::B32), bits});
    packed = next;
  }
}

template <class W> void emitUnpack(Decoder &decoder, Type type) {
  const std::span<const ptx::Operand> parts = decoder.parts(0);
  const Slot packed = decoder.source(1, type);
  for (size_t position = 0; position < parts.size(); ++position)
    if (parts[position].kind != ptx::Operand::Kind::Ignored)
      decoder.emit(lanewise<partAt<W>>(),
                   {decoder.destination(parts[position], Type::B32), packed,
                    decoder.constant<uint32_t>(position * 8 * ptx::sizeOf(type) / parts.size())});
}

void emitWideMove(Decoder &decoder) {
  const auto half = [&](size_t position, size_t index) {
    const std::span<const ptx::Operand> parts = decoder.parts(position);
    decoder.require(parts.size() <= 2);
    return parts.size() == 1 ? decoder.halves(position)[index]
           : position == 0   ? decoder.destination(parts[index], Type::B64)
                             : decoder.source(parts[index], Type::B64);
  };
  for (const size_t index : {0, 1})
    decoder.copy(half(0, index), half(1, index), Type::B64);
}

void decodeMove(Decoder &decoder) {
  const Type type = decoder.takeType();
  if (type == Type::B128)
    return emitWideMove(decoder);
  if (decoder.operand(1).kind == ptx::Operand::Kind::SpecialRegister && ptx::sizeOf(type) == 4 &&
      decoder.parts(0).size() == 1) {
    const Slot result = decoder.destination(0, type);
    const SpecialValue value = readSpecialRegister(decoder, decoder.operand(1), result);
    if (value.bytes == 8)
      decoder.emit(lanewise<resize<uint32_t, uint64_t>>(), {result, value.slot});
    else if (value.slot.location != result.location)
      decoder.copy(result, value.slot, type);
    return;
  }
  Decoder::forWord(type, [&]<class W> {
    if (decoder.parts(0).size() > 1)
      emitUnpack<W>(decoder, type);
    else if (decoder.parts(1).size() > 1)
      emitPack<W>(decoder, type);
    else
      decoder.copy(decoder.destination(0, type), decoder.source(1, type), type);
  });
}

uint64_t toGeneric(uint64_t address, uint64_t base) { return base + address; }
uint64_t fromGeneric(uint64_t address, uint64_t base) { return address - base; }
bool isWithin(uint64_t address, uint64_t base, uint64_t size) { return address - base < size; }
bool isGlobal(uint64_t address) { return spaceOf(address) == Space::Global; }

/// The generic address of a state space's address 0.
uint64_t genericBase(const Decoder &decoder, Space space) {
  decoder.require(space != Space::Generic);
  if (space == Space::Const)
    return reinterpret_cast<uint64_t>(decoder.kernel().constantBank.data());
  return space == Space::Global ? 0 : windowOf(space);
}

void decodeConvertAddress(Decoder &decoder) {
  const Slot base = decoder.constant(genericBase(decoder, decoder.takeSpace()));
  decoder.takeOne({"u64"});
  decoder.emit(decoder.take("to") ? lanewise<fromGeneric>() : lanewise<toGeneric>(),
               {decoder.destination(0, Type::U64), decoder.source(1, Type::U64), base});
}

void isInOwnBlock(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    const auto address = warp.read<uint64_t>(op.slots[1], lane);
    const uint32_t tag = static_cast<uint32_t>(address) >> Cluster::rankShift;
    warp.lanes<bool>(op.slots[0])[lane] =
        spaceOf(address) == Space::Shared && (tag == 0 || tag == warp.block->rank() + 1);
  });
}

void decodeIsInSpace(Decoder &decoder) {
  if (decoder.takeAny({"shared", "shared::cta"}))
    return decoder.emit({isInOwnBlock, {decoder.destination(0, Type::Pred), decoder.source(1, Type::U64)}});
  const Space space = decoder.takeSpace();
  const uint64_t size = space == Space::Const ? decoder.kernel().constantBank.size() : uint64_t{1} << 32;
  decoder.emit(space == Space::Global ? lanewise<isGlobal>() : lanewise<isWithin>(),
               {decoder.destination(0, Type::Pred), decoder.source(1, Type::U64),
                decoder.constant(genericBase(decoder, space)), decoder.constant(size)});
}

void decodeMapAddress(Decoder &decoder) {
  decoder.take("shared::cluster");
  decoder.apply(
      Decoder::forWord(decoder.takeType(), []<class W> { return laneByLane<Cluster::inBlockOfRank<W>>(); }));
}

void readRank(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    const uint32_t tag = warp.read<uint32_t>(op.slots[1], lane) >> Cluster::rankShift;
    warp.lanes<uint32_t>(op.slots[0])[lane] = tag != 0 ? tag - 1 : warp.block->rank();
  });
}

void decodeGetRank(Decoder &decoder) {
  decoder.take("shared::cluster");
  decoder.takeType();
  decoder.emit({readRank, {decoder.destination(0, Type::U32), decoder.source(1, Type::U32)}});
}

/// `immediate` is the alignment. Each lane gets as much as any asks for.
void allocateOnStack(const Op &op, Warp &warp) {
  uint64_t most = 0;
  forEachLane(warp.active,
              [&](unsigned lane) { most = std::max(most, warp.read<uint64_t>(op.slots[1], lane)); });
  if (warp.active != 0)
    warp.write(op.slots[0], broadcast<uint64_t>(warp.stack.grow(most, op.immediate)));
}

void saveStack(const Op &op, Warp &warp) { warp.write(op.slots[0], broadcast<uint64_t>(warp.stack.end())); }

void restoreStack(const Op &op, Warp &warp) {
  uint32_t end = 0;
  forEachLane(warp.active,
              [&](unsigned lane) { end = std::max(end, warp.read<uint32_t>(op.slots[0], lane)); });
  warp.stack.shrink(end);
}

void decodeStack(Decoder &decoder) {
  decoder.takeOne({"u64"});
  if (decoder.opcode() == Opcode::StackRestore)
    return decoder.emit({restoreStack, {decoder.source(0, Type::U32)}});
  const Slot result = decoder.destination(0, Type::U64);
  if (decoder.opcode() == Opcode::StackSave)
    return decoder.emit({saveStack, {result}});
  const uint64_t alignment = decoder.operandCount() > 2 ? decoder.operand(2).value : 0;
  decoder.require(alignment <= 1 << 23);
  decoder.emit({allocateOnStack, {result, decoder.source(1, Type::U64)}, std::max<int64_t>(alignment, 8)});
}

constexpr Implementation opcodes[] = {
    {Opcode::Mapa, decodeMapAddress},     {Opcode::GetCtaRank, decodeGetRank}, {Opcode::Alloca, decodeStack},
    {Opcode::StackSave, decodeStack},     {Opcode::StackRestore, decodeStack}, {Opcode::Mov, decodeMove},
    {Opcode::Cvta, decodeConvertAddress}, {Opcode::IsSpaceP, decodeIsInSpace},
};

} // namespace

Family moveFamily() { return opcodes; }

} // namespace hone::emulator
