// atom and red. The slots are the address, the old value, and one or two operands.

#include "emulator/instructions/atomic.h"

#include "emulator/instructions/async_copy.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/instructions/small_float.h"
#include "emulator/machine/fault.h"

#include <atomic>
#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

template <class T> T add(T old, T b, T) { return canonical<T>(old + b); }
float addFlushing(float old, float b, float) { return canonical(flushed(flushed(old) + flushed(b))); }
/// The memory system passes a NaN on untouched, even a signalling one, and prefers the operand's.
double addInGlobal(double old, double b, double) {
  return fromWord<double>(std::isnan(b) ? toWord(b) : std::isnan(old) ? toWord(old) : toWord(old + b));
}
/// ptxas makes a loop around an ordinary sum, whose second operand is the old value.
double addInShared(double old, double b, double) { return preferringSecondNan<double, std::plus{}>(b, old); }
template <class T> T minimum(T old, T b, T) { return std::min(old, b); }
template <class T> T maximum(T old, T b, T) { return std::max(old, b); }
template <class T> T bitAnd(T old, T b, T) { return old & b; }
template <class T> T bitOr(T old, T b, T) { return old | b; }
template <class T> T bitXor(T old, T b, T) { return old ^ b; }
template <class T> T increment(T old, T b, T) { return old >= b ? 0 : old + 1; }
template <class T> T decrement(T old, T b, T) { return old == 0 || old > b ? b : old - 1; }
template <class T> T exchange(T, T b, T) { return b; }
template <class T> T compareAndSwap(T old, T b, T c) { return old == b ? c : old; }

template <class Format, bool Least, class T> T extremeHalves(T old, T b, T) {
  const auto extremeAt = [&](unsigned shift) {
    return Format::narrow(extreme<float, Least>(Format::widen(old >> shift), Format::widen(b >> shift)));
  };
  return packHalves(extremeAt(0), extremeAt(16));
}

template <class Format, class T> T addHalves(T old, T b, T) {
  const auto sumAt = [&](unsigned shift) {
    return Format::narrow(Format::widen(old >> shift) + Format::widen(b >> shift));
  };
  return packHalves(sumAt(0), sumAt(16));
}

/// Where each active lane's value is, and which of those are in shared memory.
struct Cells {
  Lanes<uint64_t> addresses;
  Mask shared = 0;
  bool allTheSame = false;
};

void countCells(const Warp &warp, const Cells &cells, Space space, Mask lanes, unsigned size) {
  Lanes<uint64_t> starts;
  size_t count = 0;
  forEachLane(lanes, [&](unsigned lane) { starts[count++] = cells.addresses[lane]; });
  countAccess(warp, space, Meter::Access::Atomic, {std::span(starts).first(count), size}, size);
}

/// False unless all lanes are within the block's shared memory, or within one allocation.
[[gnu::always_inline]] inline bool locateAtOnce(const Op &op, Warp &warp, unsigned size, Cells &cells) {
  const uint64_t leader = addressOfLane(op, warp, firstLane(warp.active));
  const Space space = op.space == Space::Generic ? spaceOf(leader) : op.space;
  const std::span<std::byte> shared = warp.block->bank(Space::Shared);
  const uint32_t lowest = warp.block->originOf(Space::Shared);
  const auto origin = reinterpret_cast<uint64_t>(shared.data()) - lowest;
  const auto take = [&](const auto &at, uint64_t start, uint64_t bytes, uint64_t displacement) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      cells.addresses[lane] = at[lane] + displacement;
    cells.allTheSame = at.spread == 0;
    return at.fits(start, bytes);
  };
  cells.shared = space == Space::Shared ? warp.active : 0;
  if (!(op.mode & WideBase))
    return space == Space::Shared &&
           take(Footprint<uint32_t>(warp.lanes<uint32_t>(op.slots[0]), op, warp.active, size), lowest,
                shared.size(), origin);
  const Footprint<uint64_t> at(warp.lanes<uint64_t>(op.slots[0]), op, warp.active, size);
  if (const uint64_t window = op.space == Space::Generic ? windowOf(space) : 0; space == Space::Shared)
    return take(at, window + lowest, shared.size(), origin - window);
  const Allocation &allocation = warp.block->allocationAt(leader, op);
  return space == Space::Global && take(at, allocation.address(), allocation.size, 0);
}

void locateEach(const Op &op, Warp &warp, unsigned size, Cells &cells) {
  cells.shared = 0;
  cells.allTheSame = false;
  const std::span<std::byte> shared = warp.block->bank(Space::Shared);
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t address = addressOfLane(op, warp, lane);
    const Space space = op.space == Space::Generic ? spaceOf(address) : op.space;
    const bool isShared = space == Space::Shared;
    if (!isShared && space != Space::Global)
      throw Fault(Fault::Kind::IllegalAddress, "an atomic access outside global and shared memory", lane);
    const uint32_t offset = address - warp.block->originOf(Space::Shared);
    const bool fits = isShared ? uint64_t{offset} + size <= shared.size()
                               : warp.block->allocationAt(address, op).contains(address, size);
    if (!fits || (address & (size - 1)) != 0)
      cells.addresses[lane] = reinterpret_cast<uint64_t>(locate(warp, lane, space, address, size));
    else
      cells.addresses[lane] = isShared ? reinterpret_cast<uint64_t>(&shared[offset]) : address;
    cells.shared |= isShared ? laneBit(lane) : 0;
  });
}

/// At least one lane must be active.
[[gnu::noinline]] Cells locateCells(const Op &op, Warp &warp, unsigned size) {
  Cells cells;
  bool located = false;
  withBestSimd([&] { located = locateAtOnce(op, warp, size, cells); });
  if (!located)
    locateEach(op, warp, size, cells);
  if (warp.meter) {
    countCells(warp, cells, Space::Global, warp.active & ~cells.shared, size);
    countCells(warp, cells, Space::Shared, cells.shared, size);
  }
  return cells;
}

/// Replaces the value at `address` by `change(value)`, which may be called more than once.
template <class T> void changeAtomically(uint64_t address, const auto &change) {
  const std::atomic_ref<T> cell(*reinterpret_cast<T *>(address));
  for (T old = cell.load();;)
    if (const T next = change(old); toWord(next) == toWord(old) || cell.compare_exchange_weak(old, next))
      return;
}

template <class T, T (*InGlobal)(T, T, T), T (*InShared)(T, T, T)> void update(const Op &op, Warp &warp) {
  if (warp.active == 0)
    return;
  const Cells cells = locateCells(op, warp, sizeof(T));
  const Lanes<T> &first = warp.lanes<T>(op.slots[2]), &second = warp.lanes<T>(op.slots[3]);
  Lanes<T> olds{};
  bool changes = false;
  const auto apply = [&](auto meaning, unsigned lane, T old) {
    const T next = meaning(old, fromWord<T>(first[lane]), fromWord<T>(second[lane]));
    olds[lane] = toWord(old);
    changes |= toWord(next) != toWord(old);
    return next;
  };
  // No other core can see shared memory.
  forEachLane(cells.shared, [&](unsigned lane) {
    T &cell = *reinterpret_cast<T *>(cells.addresses[lane]);
    cell = apply(InShared, lane, cell);
  });
  const Mask global = warp.active & ~cells.shared;
  if (global != 0 && cells.allTheSame)
    changeAtomically<T>(cells.addresses[0], [&](T value) {
      forEachLane(global, [&](unsigned lane) { value = apply(InGlobal, lane, value); });
      return value;
    });
  else
    forEachLane(global, [&](unsigned lane) {
      changeAtomically<T>(cells.addresses[lane], [&](T value) { return apply(InGlobal, lane, value); });
    });
  warp.spinning.progress += changes;
  warp.write(op.slots[1], olds);
}

template <class T, T (*Meaning)(T, T, T)> void reduce(std::byte *cell, const std::byte *operand) {
  T b;
  std::memcpy(&b, operand, sizeof b);
  changeAtomically<T>(reinterpret_cast<uint64_t>(cell), [&](T old) { return Meaning(old, b, b); });
}

struct Operation {
  Handler handler;
  Reduction reduction;
};

template <class T, T (*InGlobal)(T, T, T), T (*InShared)(T, T, T) = InGlobal> Operation operation() {
  return {vectorized<update<T, InGlobal, InShared>>(), reduce<T, InGlobal>};
}

/// exch and, if `Compares`, cas of 128 bits. A slot is a register's low half, which the high one follows.
template <bool Compares> void updateWide(const Op &op, Warp &warp) {
  using Pair = std::array<uint64_t, 2>;
  const auto halves = [&](size_t position) { return &warp.lanes<uint64_t>(op.slots[position]); };
  if (warp.active == 0)
    return;
  const Cells cells = locateCells(op, warp, sizeof(Pair));
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  forEachLane(warp.active, [&](unsigned lane) {
    const auto operand = [&](size_t position) {
      return Pair{halves(position)[0][lane], halves(position)[1][lane]};
    };
    Pair &cell = *reinterpret_cast<Pair *>(cells.addresses[lane]);
    const Pair old = cell;
    if (!Compares || old == operand(2))
      cell = operand(Compares ? 3 : 2);
    warp.spinning.progress += cell != old;
    halves(1)[0][lane] = old[0];
    halves(1)[1][lane] = old[1];
  });
}

void emitWide(Decoder &decoder, Op op) {
  const bool compares = decoder.takeOne({"exch", "cas"});
  op.run = compares ? updateWide<true> : updateWide<false>;
  op.slots[1] = decoder.halves(0)[0];
  op.slots[2] = decoder.halves(2)[0];
  op.slots[3] = decoder.halves(compares ? 3 : 2)[0];
  decoder.emit(op);
  emitPoll(decoder, op, op.slots[1], Type::B64);
}

/// Each element of a vector is atomic by itself.
void emitForElements(Decoder &decoder, Op op, Type type, bool returnsOld) {
  const std::span<const ptx::Operand> operands = takeElements(decoder, returnsOld ? 2 : 1);
  decoder.require(!returnsOld || decoder.parts(0).size() == operands.size());
  std::vector<Slot> olds;
  for (const ptx::Operand &operand : operands) {
    op.slots[1] = olds.emplace_back(decoder.temporary(type));
    op.slots[2] = op.slots[3] = decoder.source(operand, type);
    decoder.emit(op);
    op.immediate += ptx::sizeOf(type);
  }
  for (size_t element = 0; returnsOld && element < olds.size(); ++element)
    decoder.copy(decoder.destination(decoder.parts(0)[element], type), olds[element], type);
}

template <class Format, class T> Operation takeOperationOnHalves(Decoder &decoder) {
  decoder.take("noftz");
  return std::array{operation<T, addHalves<Format>>(), operation<T, extremeHalves<Format, true>>(),
                    operation<T, extremeHalves<Format, false>>()}[decoder.takeOne({"add", "min", "max"})];
}

Operation takeOperation(Decoder &decoder, Type type) {
  if (ptx::isHalf(type))
    return forFormat(HalfFormat::of(type), [&]<class Format> {
      return (isPair(type) ? takeOperationOnHalves<Format, uint32_t>
                           : takeOperationOnHalves<Format, uint16_t>)(decoder);
    });
  if (ptx::isFloat(type) && decoder.take("add"))
    return type == Type::F64 ? operation<double, addInGlobal, addInShared>()
                             : operation<float, addFlushing, add>();
  if (type == Type::B16 && decoder.take("cas"))
    return operation<uint16_t, compareAndSwap>();
  return decoder.forType<uint32_t, int32_t, uint64_t, int64_t>(type, [&]<class T> {
    using W = Word<T>;
    return std::array{operation<W, add>(),           operation<T, minimum>(),   operation<T, maximum>(),
                      operation<W, bitAnd>(),        operation<W, bitOr>(),     operation<W, bitXor>(),
                      operation<W, increment>(),     operation<W, decrement>(), operation<W, exchange>(),
                      operation<W, compareAndSwap>()}[decoder.takeOne(
        {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"})];
  });
}

void decodeAtomic(Decoder &decoder) {
  if (decoder.has("async"))
    return decodeAsyncUpdate(decoder);
  takeOrderAndHints(decoder);
  const Type type = decoder.takeType();
  const bool returnsOld = decoder.opcode() == Opcode::Atom;
  const size_t address = returnsOld ? 1 : 0;
  Op op = takeAddress(decoder, address);
  if (type == Type::B128)
    return emitWide(decoder, op);
  op.run = takeOperation(decoder, type).handler;
  if (decoder.parts(address + 1).size() > 1)
    return emitForElements(decoder, op, type, returnsOld);
  op.slots[1] = returnsOld ? decoder.destination(0, type) : decoder.temporary(type);
  op.slots[2] = decoder.source(address + 1, type);
  op.slots[3] = decoder.has("cas") ? decoder.source(address + 2, type) : op.slots[2];
  decoder.emit(op);
  if (returnsOld)
    emitPoll(decoder, op, op.slots[1], type);
}

constexpr Implementation opcodes[] = {{Opcode::Atom, decodeAtomic}, {Opcode::Red, decodeAtomic}};

} // namespace

Reduction takeReduction(Decoder &decoder, Type type) { return takeOperation(decoder, type).reduction; }

Family atomicFamily() { return opcodes; }

} // namespace hone::emulator
