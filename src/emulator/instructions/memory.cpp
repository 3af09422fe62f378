// Loads and stores. Slot 0 is the address, and the `count` slots after it are the elements of a vector.

#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"

#include <atomic>
#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

template <class T> T readAt(uintptr_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void *>(address), sizeof value);
  return value;
}

template <class T> void writeAt(uintptr_t address, T value) {
  std::memcpy(reinterpret_cast<void *>(address), &value, sizeof value);
}

/// Moves checked data between registers and memory that starts at `origin`, or the warp's local memory.
template <class T> struct Load {
  static constexpr unsigned size = sizeof(T);

  template <class Address>
  static void flat(const Op &op, Warp &warp, const Footprint<Address> &at, uintptr_t origin) {
    using Shape = Footprint<Address>::Shape;
    for (unsigned element = 0; element < op.count; ++element, origin += size) {
      Lanes<T> values;
      if (at.shape == Shape::Uniform)
        values = broadcast(readAt<T>(origin + at.first));
      else if (at.shape == Shape::Contiguous && op.count == 1)
        for (unsigned lane = 0; lane < warpSize; ++lane)
          values[lane] = toWord(readAt<T>(origin + at.first + lane * size));
      else
        for (unsigned lane = 0; lane < warpSize; ++lane)
          values[lane] = toWord(readAt<T>(origin + at[lane]));
      warp.write(op.slots[element + 1], values);
    }
  }

  static void local(Warp &warp, Slot slot, const Footprint<uint32_t> &at, unsigned offset) {
    Lanes<T> values;
    const auto gather = [&](const auto &addressOf) {
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        const uint32_t address = addressOf(lane) + offset, low = warp.local.wordsAt(address)[lane];
        if constexpr (size == 8)
          values[lane] = low | uint64_t{warp.local.wordsAt(address + 4)[lane]} << 32;
        else
          values[lane] = toWord(static_cast<T>(size == 4 ? low : low >> address % 4 * 8));
      }
    };
    if (at.spread == 0)
      gather([&](unsigned) { return at.first; });
    else
      gather([&](unsigned lane) { return at[lane]; });
    warp.write(slot, values);
  }
};

template <class T> struct Store {
  static constexpr unsigned size = sizeof(T);

  template <class Address>
  static void flat(const Op &op, Warp &warp, const Footprint<Address> &at, uintptr_t origin) {
    if (at.shape == Footprint<Address>::Shape::Contiguous && op.count == 1) {
      const Lanes<T> values = warp.lanes<T>(op.slots[1]);
      for (unsigned lane = 0; lane < warpSize; ++lane)
        writeAt<T>(origin + at.first + lane * size, values[lane]);
      return;
    }
    for (unsigned element = 0; element < op.count; ++element, origin += size) {
      const Lanes<T> &values = warp.lanes<T>(op.slots[element + 1]);
      forEachLane(warp.active, [&](unsigned lane) { writeAt<T>(origin + at[lane], values[lane]); });
    }
  }

  static void local(Warp &warp, Slot slot, const Footprint<uint32_t> &at, unsigned offset) {
    using Piece = std::conditional_t<size == 8, uint32_t, T>;
    for (unsigned byte = 0; byte < size; byte += sizeof(Piece)) {
      Lanes<uint32_t> pieces;
      std::ranges::transform(warp.lanes<T>(slot), pieces.begin(),
                             [&](Word<T> value) { return value >> 8 * byte; });
      if (size >= 4 && at.spread == 0)
        writeLanes(warp.local.wordsAt(at.first + offset + byte), pieces, warp.active);
      else
        forEachLane(warp.active, [&](unsigned lane) {
          writeAt<Piece>(reinterpret_cast<uintptr_t>(warp.local.byteAt(at[lane] + offset + byte, lane)),
                         pieces[lane]);
        });
    }
  }
};

template <class Move> void inGlobal(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Footprint<uint64_t> at(warp.lanes<uint64_t>(op.slots[0]), op, warp.active, Move::size * op.count);
  Allocation &allocation = warp.block->recentAllocation(op);
  if (!allocation.contains(at.first, 1))
    if (const Allocation *found = warp.launch->memory.find(at.first))
      allocation = *found;
  if (!at.fits(allocation.address(), allocation.size))
    checkEachLane(op, warp, Space::Global, at.width);
  if (warp.launch->countSectors)
    warp.counters->globalSectors += countSectors(at);
  Move::flat(op, warp, at, 0);
}

/// Shared, constant or parameter memory.
template <class Move, class Base> void inBank(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Footprint<uint32_t> at(warp.lanes<Base>(op.slots[0]), op, warp.active, Move::size * op.count);
  const std::span<std::byte> bank = warp.block->bank(op.space);
  if (!at.fits(0, bank.size()))
    checkEachLane(op, warp, op.space, at.width);
  Move::flat(op, warp, at, reinterpret_cast<uintptr_t>(bank.data()));
}

template <class Move, class Base> void inLocal(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Footprint<uint32_t> at(warp.lanes<Base>(op.slots[0]), op, warp.active, Move::size * op.count);
  if (!at.fits(0, warp.stackEnd()))
    checkEachLane(op, warp, Space::Local, at.width);
  if (warp.launch->countSectors && !(op.mode & Uncounted))
    warp.counters->localSectors += countLocalSectors(at, warp.active);
  for (unsigned element = 0; element < op.count; ++element)
    Move::local(warp, op.slots[element + 1], at, element * Move::size);
}

template <class Move> void inAnySpace(const Op &op, Warp &warp);

template <class Move> Handler handlerFor(const Op &op) {
  const bool wide = op.mode & WideBase;
  switch (op.space) {
  case Space::Generic:
    return inAnySpace<Move>;
  case Space::Global:
    return vectorized<inGlobal<Move>>();
  case Space::Local:
    return wide ? vectorized<inLocal<Move, uint64_t>>() : vectorized<inLocal<Move, uint32_t>>();
  default:
    return wide ? vectorized<inBank<Move, uint64_t>>() : vectorized<inBank<Move, uint32_t>>();
  }
}

/// Runs the op once for each state space that its lanes point into.
void splitBySpace(const Op &op, Warp &warp, Handler (*choose)(const Op &)) {
  const Mask active = warp.active;
  const Lanes<uint64_t> &bases = warp.lanes<uint64_t>(op.slots[0]);
  for (Mask remaining = active; remaining != 0; remaining &= ~warp.active) {
    const uint64_t leader = bases[firstLane(remaining)] + op.immediate;
    Lanes<bool> inSameWindow;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      inSameWindow[lane] =
          static_cast<uint32_t>((bases[lane] + op.immediate) >> 32) == static_cast<uint32_t>(leader >> 32);
    warp.active = remaining & trueLanes(inSameWindow);
    Op specific = op;
    specific.space = spaceOf(leader);
    // The original's address tells ops apart in the cache of allocations.
    choose(specific)(specific.space == Space::Global ? op : specific, warp);
  }
  warp.active = active;
}

template <class Move> void inAnySpace(const Op &op, Warp &warp) { splitBySpace(op, warp, handlerFor<Move>); }

/// The elements of the operand at `position`, which must be as many as .v2 or .v4 says.
std::span<const ptx::Operand> takeElements(Decoder &decoder, size_t position) {
  const std::optional<unsigned> vector = decoder.takeAny({"v2", "v4"});
  const std::span<const ptx::Operand> elements = decoder.parts(position);
  decoder.require(elements.size() == (vector ? 2U << *vector : 1));
  return elements;
}

Type unsignedOfSameSize(Type type) {
  constexpr Type types[] = {Type::U8, Type::U16, Type::U32, Type::U64, Type::B128};
  return types[std::countr_zero(ptx::sizeOf(type))];
}

void decodeLoad(Decoder &decoder) {
  const bool polls = takeOrderAndHints(decoder);
  const Type type = decoder.takeType();
  Op op = takeAddress(decoder, 1);
  for (const ptx::Operand &element : takeElements(decoder, 0))
    op.slots[++op.count] = decoder.destination(element, type);
  op.run = decoder.forType<uint32_t, uint64_t, uint8_t, int8_t, uint16_t, int16_t>(
      type == Type::S8 || type == Type::S16 ? type : unsignedOfSameSize(type),
      [&]<class T> { return handlerFor<Load<T>>(op); });
  decoder.emit(op);
  if (polls)
    emitPoll(decoder, op, op.slots[1], type);
}

void decodeStore(Decoder &decoder) {
  takeOrderAndHints(decoder);
  const Type type = decoder.takeType();
  Op op = takeAddress(decoder, 0);
  decoder.require(op.space != Space::Const && op.space != Space::Param);
  for (const ptx::Operand &element : takeElements(decoder, 1))
    op.slots[++op.count] = decoder.source(element, type);
  op.run = decoder.forType<uint32_t, uint64_t, uint8_t, uint16_t>(
      unsignedOfSameSize(type), [&]<class T> { return handlerFor<Store<T>>(op); });
  decoder.emit(op);
}

void fence(const Op &op, Warp &warp) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  warp.notePoll(reinterpret_cast<uintptr_t>(&op));
}

void decodeFence(Decoder &decoder) {
  decoder.takeAny({"sc", "gl"});
  takeOrderAndHints(decoder);
  decoder.emit({.run = fence});
}

void decodePrefetch(Decoder &decoder) {
  decoder.takeSpace();
  decoder.takeAll("L1");
  decoder.takeAll("L2");
}

constexpr Opcode opcodes[] = {
    {"ld", decodeLoad},
    {"ldu", decodeLoad},
    {"st", decodeStore},
    {"membar", decodeFence},
    {"fence", decodeFence},
    {"prefetch", decodePrefetch},
    {"prefetchu", decodePrefetch},
};

} // namespace

Family memoryFamily() { return opcodes; }

} // namespace hone::emulator
