// atom and red. The slots are the address, the old value, and one or two operands.

#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/instructions/small_float.h"
#include "emulator/machine/fault.h"

#include <atomic>

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

template <class T> T add(T old, T b, T) { return canonical<T>(old + b); }
float addFlushing(float old, float b, float) { return canonical(flushed(flushed(old) + flushed(b))); }
template <class T> T minimum(T old, T b, T) { return std::min(old, b); }
template <class T> T maximum(T old, T b, T) { return std::max(old, b); }
template <class T> T bitAnd(T old, T b, T) { return old & b; }
template <class T> T bitOr(T old, T b, T) { return old | b; }
template <class T> T bitXor(T old, T b, T) { return old ^ b; }
template <class T> T increment(T old, T b, T) { return old >= b ? 0 : old + 1; }
template <class T> T decrement(T old, T b, T) { return old == 0 || old > b ? b : old - 1; }
template <class T> T exchange(T, T b, T) { return b; }
template <class T> T compareAndSwap(T old, T b, T c) { return old == b ? c : old; }

template <Type Format, class T> T addHalves(T old, T b, T) {
  const uint32_t format = HalfFormat::of(Format).word();
  const auto sumAt = [&](unsigned shift) {
    return narrowToHalf(double{widenHalf(old >> shift, format)} + widenHalf(b >> shift, format), format);
  };
  return packHalves(sumAt(0), sumAt(16));
}

/// Where each active lane's value is, and which of those are in shared memory.
struct Cells {
  Lanes<uint64_t> addresses;
  Mask shared = 0;
};

void countCells(const Warp &warp, const Cells &cells, Space space, Mask lanes, unsigned size) {
  Lanes<uint64_t> starts;
  size_t count = 0;
  forEachLane(lanes, [&](unsigned lane) { starts[count++] = cells.addresses[lane]; });
  countAccess(warp, space, Meter::Access::Atomic, {std::span(starts).first(count), size}, size);
}

Cells locateCells(const Op &op, Warp &warp, unsigned size) {
  Cells cells{};
  const std::span<std::byte> shared = warp.block->bank(Space::Shared);
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t address = addressOfLane(op, warp, lane);
    const Space space = op.space == Space::Generic ? spaceOf(address) : op.space;
    const bool isShared = space == Space::Shared;
    if (!isShared && space != Space::Global)
      throw Fault(Fault::Kind::IllegalAddress, "an atomic access outside global and shared memory", lane);
    const auto offset = static_cast<uint32_t>(address);
    const bool fits = isShared ? uint64_t{offset} + size <= shared.size()
                               : warp.block->allocationAt(address, op).contains(address, size);
    if (!fits || (address & (size - 1)) != 0)
      cells.addresses[lane] = reinterpret_cast<uint64_t>(locate(warp, lane, space, address, size));
    else
      cells.addresses[lane] = isShared ? reinterpret_cast<uint64_t>(&shared[offset]) : address;
    cells.shared |= isShared ? laneBit(lane) : 0;
  });
  if (warp.meter) {
    countCells(warp, cells, Space::Global, warp.active & ~cells.shared, size);
    countCells(warp, cells, Space::Shared, cells.shared, size);
  }
  return cells;
}

template <class T, T (*InGlobal)(T, T, T), T (*InShared)(T, T, T) = InGlobal>
void update(const Op &op, Warp &warp) {
  const Cells cells = locateCells(op, warp, sizeof(T));
  forEachLane(warp.active, [&](unsigned lane) {
    const T b = warp.read<T>(op.slots[2], lane), c = warp.read<T>(op.slots[3], lane);
    const std::atomic_ref<T> cell(*reinterpret_cast<T *>(cells.addresses[lane]));
    T old = cell.load(std::memory_order_relaxed);
    if (cells.shared & laneBit(lane)) // No other core can see it.
      cell.store(InShared(old, b, c), std::memory_order_relaxed);
    else
      while (!cell.compare_exchange_weak(old, InGlobal(old, b, c))) {
      }
    warp.lanes<T>(op.slots[1])[lane] = toWord(old);
  });
}

/// exch and, if `Compares`, cas of 128 bits. A slot is a register's low half, which the high one follows.
template <bool Compares> void updateWide(const Op &op, Warp &warp) {
  using Pair = std::array<uint64_t, 2>;
  const auto halves = [&](size_t position) { return &warp.lanes<uint64_t>(op.slots[position]); };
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

Handler takeAddition(Decoder &decoder, Type type) {
  decoder.require(!ptx::isHalf(type) || decoder.take("noftz"));
  switch (type) {
  case Type::F16:
    return update<uint16_t, addHalves<Type::F16>>;
  case Type::BF16:
    return update<uint16_t, addHalves<Type::BF16>>;
  case Type::F16x2:
    return update<uint32_t, addHalves<Type::F16>>;
  case Type::BF16x2:
    return update<uint32_t, addHalves<Type::BF16>>;
  case Type::F32:
    return update<float, addFlushing, add>;
  case Type::F64:
    return update<double, add>;
  default:
    return Decoder::forWord(type, []<class W> { return Handler{update<W, add>}; });
  }
}

Handler takeOperation(Decoder &decoder, Type type) {
  if (decoder.take("add"))
    return takeAddition(decoder, type);
  if (type == Type::B16 && decoder.take("cas"))
    return update<uint16_t, compareAndSwap>;
  return decoder.forType<uint32_t, int32_t, uint64_t, int64_t>(type, [&]<class T> {
    using W = Word<T>;
    constexpr Handler handlers[] = {update<T, minimum>,   update<T, maximum>,  update<W, bitAnd>,
                                    update<W, bitOr>,     update<W, bitXor>,   update<W, increment>,
                                    update<W, decrement>, update<W, exchange>, update<W, compareAndSwap>};
    return handlers[decoder.takeOne({"min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"})];
  });
}

void decodeAtomic(Decoder &decoder) {
  takeOrderAndHints(decoder);
  const Type type = decoder.takeType();
  const bool returnsOld = decoder.opcode() == "atom";
  const size_t address = returnsOld ? 1 : 0;
  Op op = takeAddress(decoder, address);
  if (type == Type::B128)
    return emitWide(decoder, op);
  op.run = takeOperation(decoder, type);
  if (decoder.parts(address + 1).size() > 1)
    return emitForElements(decoder, op, type, returnsOld);
  op.slots[1] = returnsOld ? decoder.destination(0, type) : decoder.temporary(type);
  op.slots[2] = decoder.source(address + 1, type);
  op.slots[3] = decoder.has("cas") ? decoder.source(address + 2, type) : op.slots[2];
  decoder.emit(op);
  if (returnsOld)
    emitPoll(decoder, op, op.slots[1], type);
}

constexpr Opcode opcodes[] = {{"atom", decodeAtomic}, {"red", decodeAtomic}};

} // namespace

Family atomicFamily() { return opcodes; }

} // namespace hone::emulator
