// Loads and stores. Slot 0 is the address, and the `count` slots after it are the elements of a vector.

#include "emulator/instructions/async_copy.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/instructions/patterned_loads.h"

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

/// One lane's vector. It moves in a single access, as on a GPU: CUB passes a flag and a value between blocks
/// so.
template <class T, unsigned Count> struct [[gnu::packed, gnu::may_alias]] Packet {
  volatile Vector<T, Count> elements;

  static Packet &at(uintptr_t address) { return *reinterpret_cast<Packet *>(address); }
};

/// Load and Store move data whose addresses are checked. Outside local memory, those count from `origin`.
template <class T> struct Load {
  static constexpr Meter::Access access = Meter::Access::Load;
  static constexpr unsigned size = sizeof(T);

  template <class Address>
  [[gnu::always_inline]] static void move(const Op &op, Warp &warp, const Runs<Address> &runs,
                                          uintptr_t origin) {
    using Run = Vector<T, Runs<Address>::length>;
    auto *target = warp.lanes<T>(op.slots[1]).data();
    for (const Address start : runs.starts) {
      Run values;
      if (runs.consecutive)
        std::memcpy(&values, reinterpret_cast<const void *>(origin + start), sizeof values);
      else
        values = Run{} + readAt<T>(origin + start);
      const auto words = __builtin_convertvector(values, Vector<Word<T>, Runs<Address>::length>);
      std::memcpy(std::exchange(target, target + runs.length), &words, sizeof words);
    }
  }

  template <class Address>
  [[gnu::always_inline]] static void move(const Op &op, Warp &warp, const Footprint<Address> &at,
                                          uintptr_t origin) {
    if (op.count > 1)
      return op.count == 2 ? moveVectors<2>(op, warp, at, origin) : moveVectors<4>(op, warp, at, origin);
    Lanes<T> values;
    if (at.spread == 0)
      values = broadcast(readAt<T>(origin + at.first));
    else
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] = toWord(readAt<T>(origin + at[lane]));
    warp.write(op.slots[1], values);
  }

  template <unsigned Count, class Address>
  [[gnu::always_inline]] static void moveVectors(const Op &op, Warp &warp, const Footprint<Address> &at,
                                                 uintptr_t origin) {
    Vector<T, Count> vectors[warpSize];
    for (unsigned lane = 0; lane < (at.spread == 0 ? 1 : warpSize); ++lane)
      vectors[lane] = Packet<T, Count>::at(origin + at[lane]).elements;
    for (unsigned element = 0; element < Count; ++element) {
      Lanes<T> values = broadcast<T>(vectors[0][element]);
      if (at.spread != 0)
        for (unsigned lane = 0; lane < warpSize; ++lane)
          values[lane] = toWord<T>(vectors[lane][element]);
      warp.write(op.slots[element + 1], values);
    }
  }

  [[gnu::always_inline]] static void moveLocal(Warp &warp, Slot slot, const Footprint<uint32_t> &at,
                                               unsigned offset) {
    Lanes<T> values;
    if (at.spread == 0)
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] = readLocal(warp.stack.local, at.first + offset, lane);
    else
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] = readLocal(warp.stack.local, at[lane] + offset, lane);
    warp.write(slot, values);
  }

  static Word<T> readLocal(LocalMemory &memory, uint32_t address, unsigned lane) {
    const uint32_t word = memory.wordsAt(address)[lane];
    if constexpr (size == 8)
      return word | uint64_t{memory.wordsAt(address + 4)[lane]} << 32;
    else
      return toWord(static_cast<T>(size == 4 ? word : word >> address % 4 * 8));
  }
};

template <class T> struct Store {
  static constexpr Meter::Access access = Meter::Access::Store;
  static constexpr unsigned size = sizeof(T);

  template <class Address>
  [[gnu::always_inline]] static void move(const Op &op, Warp &warp, const Runs<Address> &runs,
                                          uintptr_t origin) {
    ++warp.spinning.progress;
    const auto *source = warp.lanes<T>(op.slots[1]).data();
    for (const Address start : runs.starts) {
      Vector<Word<T>, Runs<Address>::length> words;
      std::memcpy(&words, std::exchange(source, source + runs.length), sizeof words);
      const auto values = __builtin_convertvector(words, Vector<T, Runs<Address>::length>);
      if (runs.consecutive)
        std::memcpy(reinterpret_cast<void *>(origin + start), &values, sizeof values);
      else
        writeAt<T>(origin + start, values[runs.length - 1]);
    }
  }

  template <class Address>
  [[gnu::always_inline]] static void move(const Op &op, Warp &warp, const Footprint<Address> &at,
                                          uintptr_t origin) {
    ++warp.spinning.progress;
    if (op.count > 1)
      return op.count == 2 ? moveVectors<2>(op, warp, at, origin) : moveVectors<4>(op, warp, at, origin);
    const Lanes<T> &values = warp.lanes<T>(op.slots[1]);
    forEachLane(warp.active, [&](unsigned lane) { writeAt<T>(origin + at[lane], values[lane]); });
  }

  template <unsigned Count, class Address>
  static void moveVectors(const Op &op, Warp &warp, const Footprint<Address> &at, uintptr_t origin) {
    forEachLane(warp.active, [&](unsigned lane) {
      Vector<T, Count> vector{};
      for (unsigned element = 0; element < Count; ++element)
        vector[element] = warp.read<T>(op.slots[element + 1], lane);
      Packet<T, Count>::at(origin + at[lane]).elements = vector;
    });
  }

  [[gnu::always_inline]] static void moveLocal(Warp &warp, Slot slot, const Footprint<uint32_t> &at,
                                               unsigned offset) {
    using Piece = std::conditional_t<size == 8, uint32_t, T>;
    for (unsigned byte = 0; byte < size; byte += sizeof(Piece)) {
      const auto values = __builtin_bit_cast(Vector<Word<T>>, warp.lanes<T>(slot));
      const auto pieces =
          __builtin_bit_cast(Lanes<uint32_t>, __builtin_convertvector(values >> 8 * byte, Vector<uint32_t>));
      if (size >= 4 && at.spread == 0)
        writeLanes(warp.stack.local.wordsAt(at.first + offset + byte), pieces, warp.active);
      else
        forEachLane(warp.active, [&](unsigned lane) {
          writeAt<Piece>(reinterpret_cast<uintptr_t>(warp.stack.local.byteAt(at[lane] + offset + byte, lane)),
                         pieces[lane]);
        });
    }
  }
};

template <class Move> void inGlobal(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Lanes<uint64_t> &bases = warp.lanes<uint64_t>(op.slots[0]);
  const Allocation &allocation = warp.block->allocationAt(bases[firstLane(warp.active)] + op.immediate, op);
  if (Runs<uint64_t> runs; warp.active == allLanes && op.count == 1 && runs.match(bases, op, Move::size) &&
                           runs.fits(allocation.address(), allocation.size)) {
    Move::move(op, warp, runs, 0);
    if (warp.meter)
      countAccess(warp, Space::Global, Move::access, runs);
    return;
  }
  const Footprint<uint64_t> at(bases, op, warp.active, Move::size * op.count);
  if (!at.fits(allocation.address(), allocation.size))
    checkEachLane(op, warp, Space::Global, at.width);
  Move::move(op, warp, at, 0);
  if (warp.meter)
    countAccess(warp, Space::Global, Move::access, at);
}

/// For addresses outside the block's own bank, which are faults unless they lie in another of its cluster.
template <class Move, class Base>
[[gnu::noinline]] void inOtherBanks(const Op &op, Warp &warp, unsigned width) {
  checkEachLane(op, warp, op.space, width);
  const Mask active = warp.active;
  const Lanes<Base> bases = warp.lanes<Base>(op.slots[0]);
  forEachLane(active, [&](unsigned lane) {
    warp.active = laneBit(lane);
    const Footprint<uint32_t> at(bases, op, warp.active, width);
    const std::byte *place = locate(warp, lane, op.space, at.first, width, op.unusedTail);
    Move::move(op, warp, at, reinterpret_cast<uintptr_t>(place) - at.first);
  });
  warp.active = active;
}

/// Shared, constant or parameter memory.
template <class Move, class Base> void inBank(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Lanes<Base> &bases = warp.lanes<Base>(op.slots[0]);
  const std::span<std::byte> bank = warp.block->bank(op.space);
  const uint32_t start = warp.block->originOf(op.space);
  const auto origin = reinterpret_cast<uintptr_t>(bank.data()) - start;
  if (Runs<uint32_t> runs; warp.active == allLanes && op.count == 1 && runs.match(bases, op, Move::size) &&
                           runs.fits(start, bank.size())) {
    if (warp.meter && !(op.mode & Uncounted))
      countAccess(warp, op.space, Move::access, runs);
    return Move::move(op, warp, runs, origin);
  }
  const Footprint<uint32_t> at(bases, op, warp.active, Move::size * op.count);
  if (warp.meter && !(op.mode & Uncounted))
    countAccess(warp, op.space, Move::access, at);
  if (!at.fits(start, bank.size()))
    return inOtherBanks<Move, Base>(op, warp, at.width);
  Move::move(op, warp, at, origin);
}

template <class Move, class Base> void inLocal(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Footprint<uint32_t> at(warp.lanes<Base>(op.slots[0]), op, warp.active, Move::size * op.count);
  if (!at.fits(LocalMemory::origin, warp.stack.end() - LocalMemory::origin))
    checkEachLane(op, warp, Space::Local, at.width);
  if (warp.meter && !(op.mode & Uncounted))
    countLocalAccess(warp, Move::access, at);
  for (unsigned element = 0; element < op.count; ++element)
    Move::moveLocal(warp, op.slots[element + 1], at, element * Move::size);
}

/// A single value at a fixed address of a bank, as a kernel's parameters are.
template <class T> void loadFixed(const Op &op, Warp &warp) {
  const std::span<std::byte> bank = warp.block->bank(op.space);
  const uint32_t offset = warp.read<uint32_t>(op.slots[0], 0) + op.immediate - warp.block->originOf(op.space);
  if (warp.meter || offset % sizeof(T) != 0 || uint64_t{offset} + sizeof(T) > bank.size()) [[unlikely]] {
    [[clang::noinline]] return inBank<Load<T>, uint32_t>(op, warp);
  }
  warp.write(op.slots[1], broadcast(readAt<T>(reinterpret_cast<uintptr_t>(bank.data()) + offset)));
}

/// A word or two of a call's argument or result, at `immediate` in the frame.
template <class W, bool Stores> void moveParameter(const Op &op, Warp &warp) {
  const uint32_t address = warp.stack.base() + op.immediate;
  Lanes<uint32_t> &low = warp.stack.local.wordsAt(address),
                  &high = warp.stack.local.wordsAt(address + sizeof(W) - 4);
  if (Stores) {
    const auto values = __builtin_bit_cast(Vector<W>, warp.lanes<W>(op.slots[1]));
    writeLanes(low, __builtin_bit_cast(Lanes<uint32_t>, __builtin_convertvector(values, Vector<uint32_t>)),
               warp.active);
    if constexpr (sizeof(W) == 8)
      writeLanes(high,
                 __builtin_bit_cast(Lanes<uint32_t>, __builtin_convertvector(values >> 32, Vector<uint32_t>)),
                 warp.active);
    return;
  }
  Lanes<W> values;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    values[lane] = low[lane] | uint64_t{high[lane]} << 32;
  warp.write(op.slots[1], values);
}

/// False if the instruction is anything but a plain move of whole words to or from a parameter on the stack.
template <bool Stores> bool decodeParameter(Decoder &decoder) {
  const std::vector<std::string_view> &modifiers = decoder.instruction().modifiers;
  const std::optional<Type> type =
      modifiers.size() == 2 && modifiers[0] == "param" ? ptx::typeNamed(modifiers[1]) : std::nullopt;
  const unsigned bytes = type ? ptx::sizeOf(*type) : 0;
  const std::optional<uint32_t> offset = decoder.parameterOffset(Stores ? 0 : 1, bytes);
  if (!offset || (bytes != 4 && bytes != 8) || *offset % bytes != 0)
    return false;
  decoder.takeAll("");
  decoder.emit({Decoder::forWord(*type, []<class W> { return vectorized<moveParameter<W, Stores>>(); }),
                {Slot{}, Stores ? decoder.source(1, *type) : decoder.destination(0, *type)},
                *offset});
  return true;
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

/// Gives `op` the elements of the operand at `position`, which is 0 in a load, and returns their type. A
/// 128-bit register is a vector of two.
Type takeData(Decoder &decoder, size_t position, Op &op) {
  const Type type = decoder.takeType();
  if (type == Type::B128) {
    for (const Slot half : decoder.halves(position))
      op.slots[++op.count] = half;
    return Type::B64;
  }
  decoder.require(!decoder.has("v8"));
  for (const ptx::Operand &element : takeElements(decoder, position))
    op.slots[++op.count] = position == 0 ? decoder.destination(element, type) : decoder.source(element, type);
  return type;
}

Type unsignedOfSameSize(Type type) {
  constexpr Type types[] = {Type::U8, Type::U16, Type::U32, Type::U64, Type::B128};
  return types[std::countr_zero(ptx::sizeOf(type))];
}

void decodeLoad(Decoder &decoder) {
  if (decodeParameter<false>(decoder))
    return;
  const bool polls = takeOrderAndHints(decoder);
  Op op = takeAddress(decoder, 1);
  const Type type = takeData(decoder, 0, op);
  if (const unsigned width = ptx::sizeOf(type) * op.count; decoder.usedBytes() != 0)
    op.unusedTail = width - std::min<unsigned>(width, std::bit_width(decoder.usedBytes()));
  const bool isFixed =
      op.slots[0].isConstant() && op.count == 1 && !(op.mode & WideBase) && op.space != Space::Local;
  op.run = decoder.forType<uint32_t, uint64_t, uint8_t, int8_t, uint16_t, int16_t>(
      type == Type::S8 || type == Type::S16 ? type : unsignedOfSameSize(type),
      [&]<class T> { return isFixed ? vectorized<loadFixed<T>>() : handlerFor<Load<T>>(op); });
  decoder.require(op.count * ptx::sizeOf(type) <= 32 && type != Type::Pred);
  if (!emitPatternedLoad(decoder, op, type))
    decoder.emit(op);
  if (polls)
    emitPoll(decoder, op, op.slots[1], type);
}

void decodeStore(Decoder &decoder) {
  if (decoder.has("async"))
    return decodeAsyncUpdate(decoder);
  if (decodeParameter<true>(decoder))
    return;
  takeOrderAndHints(decoder);
  Op op = takeAddress(decoder, 0);
  const Type type = takeData(decoder, 1, op);
  decoder.require(op.space != Space::Const && op.space != Space::Param);
  op.run = decoder.forType<uint32_t, uint64_t, uint8_t, uint16_t>(
      unsignedOfSameSize(type), [&]<class T> { return handlerFor<Store<T>>(op); });
  decoder.emit(op);
}

void fence(const Op &op, Warp &warp) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  warp.spinning.notePoll(reinterpret_cast<uintptr_t>(&op));
}

void decodeFence(Decoder &decoder) {
  if (decoder.has("proxy") || decoder.has("mbarrier_init"))
    return decoder.takeAll("");
  decoder.takeAll("sync_restrict::");
  decoder.takeAny({"sc", "gl"});
  takeOrderAndHints(decoder);
  decoder.emit({.run = fence});
}

constexpr Implementation opcodes[] = {
    {Opcode::Ld, decodeLoad},      {Opcode::Ldu, decodeLoad},    {Opcode::St, decodeStore},
    {Opcode::Membar, decodeFence}, {Opcode::Fence, decodeFence},

};

} // namespace

Family memoryFamily() { return opcodes; }

} // namespace hone::emulator
