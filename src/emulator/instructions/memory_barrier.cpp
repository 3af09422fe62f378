#include "emulator/instructions/memory_barrier.h"

#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/machine/cluster.h"
#include "emulator/machine/fault.h"

namespace hone::emulator {
namespace {

using ptx::Type;

std::byte *locateBarrier(Warp &warp, unsigned lane, ptx::Space space, uint64_t address) {
  if ((space == ptx::Space::Generic ? spaceOf(address) : space) != ptx::Space::Shared)
    throw Fault(Fault::Kind::IllegalAddress, "an mbarrier lies outside shared memory", lane);
  return locate(warp, lane, space, address, sizeof(uint64_t));
}

// The slots are the address, a result and an operand.

template <auto Action> void forEachBarrier(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    MemoryBarrier barrier(warp, lane, op.space, addressOfLane(op, warp, lane));
    Action(barrier, warp.read<uint32_t>(op.slots[2], lane));
  });
}

template <bool Drops, bool Expects> void arrive(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    MemoryBarrier barrier(warp, lane, op.space, addressOfLane(op, warp, lane));
    const auto operand = warp.read<uint32_t>(op.slots[2], lane);
    const uint32_t count = Expects ? 1 : operand;
    if (Expects)
      barrier.expectBytes(operand);
    if (Drops)
      barrier.drop(count);
    if (warp.observer)
      warp.observer->arriveAt(warp, lane, barrier.place());
    warp.lanes<uint64_t>(op.slots[1])[lane] = barrier.arrive(count);
  });
}

template <bool ByParity> void testPhase(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    const bool parity = ByParity ? warp.read<uint32_t>(op.slots[2], lane) & 1
                                 : MemoryBarrier::parityOf(warp.read<uint64_t>(op.slots[2], lane));
    warp.lanes<bool>(op.slots[1])[lane] =
        MemoryBarrier(warp, lane, op.space, addressOfLane(op, warp, lane)).hasPassed(parity);
  });
}

void decodeArrival(Decoder &decoder, bool drops) {
  const bool expects = decoder.take("expect_tx");
  decoder.take("noComplete");
  Op op = takeAddress(decoder, 1);
  constexpr Handler handlers[2][2] = {{arrive<false, false>, arrive<false, true>},
                                      {arrive<true, false>, arrive<true, true>}};
  op.run = handlers[drops][expects];
  op.slots[1] = decoder.destination(0, Type::B64);
  op.slots[2] = decoder.operandCount() > 2 ? decoder.source(2, Type::U32) : decoder.constant(1);
  decoder.emit(op);
}

void decodeWait(Decoder &decoder) {
  const bool byParity = decoder.take("parity");
  Op op = takeAddress(decoder, 1);
  op.run = byParity ? testPhase<true> : testPhase<false>;
  op.slots[1] = decoder.destination(0, Type::Pred);
  op.slots[2] = decoder.source(2, byParity ? Type::U32 : Type::B64);
  decoder.emit(op);
}

void decodeMemoryBarrier(Decoder &decoder) {
  decoder.takeOne({"b64"});
  takeOrderAndHints(decoder);
  if (const auto drops = decoder.takeAny({"arrive", "arrive_drop"}))
    return decodeArrival(decoder, *drops);
  if (decoder.takeAny({"test_wait", "try_wait"}))
    return decodeWait(decoder);
  if (decoder.take("pending_count")) {
    decoder.apply(laneByLane<MemoryBarrier::pendingOf>());
    return;
  }
  constexpr Handler handlers[] = {
      forEachBarrier<[](MemoryBarrier &barrier, uint32_t count) { barrier.initialize(count); }>,
      forEachBarrier<[](MemoryBarrier &barrier, uint32_t bytes) { barrier.expectBytes(bytes); }>,
      forEachBarrier<[](MemoryBarrier &barrier, uint32_t bytes) { barrier.expectBytes(-bytes); }>,
      forEachBarrier<[](MemoryBarrier &, uint32_t) {}>};
  Op op = takeAddress(decoder, 0);
  op.run = handlers[decoder.takeOne({"init", "expect_tx", "complete_tx", "inval"})];
  op.slots[2] = decoder.has("inval") ? decoder.constant(0) : decoder.source(1, Type::U32);
  decoder.emit(op);
}

constexpr Implementation opcodes[] = {{Opcode::Mbarrier, decodeMemoryBarrier}};

} // namespace

MemoryBarrier::MemoryBarrier(Warp &warp, unsigned lane, ptx::Space space, uint64_t address)
    : warp_(warp), lane_(lane),
      state_(*reinterpret_cast<State *>(locateBarrier(warp, lane, space, address))) {}

void MemoryBarrier::initialize(uint32_t count) {
  state_ = {.expected = count, .pending = count, .bytes = 0, .parity = 0};
  ++warp_.spinning.progress;
  if (warp_.observer)
    warp_.observer->initializeBarrier(warp_, lane_, place());
}

void MemoryBarrier::expectBytes(int32_t bytes) {
  state_.bytes += static_cast<uint32_t>(bytes);
  completeIfDone();
}

void MemoryBarrier::completeCopy(uint32_t bytes) {
  if (warp_.observer)
    warp_.observer->arriveAt(warp_, lane_, place());
  expectBytes(-static_cast<int32_t>(bytes));
}

uint64_t MemoryBarrier::arrive(uint32_t count) {
  const auto before = std::bit_cast<uint64_t>(state_);
  state_.pending -= count;
  completeIfDone();
  return before;
}

void MemoryBarrier::completeIfDone() {
  ++warp_.spinning.progress;
  if (state_.pending != 0 || state_.bytes != 0)
    return;
  state_.pending = state_.expected;
  state_.parity ^= 1;
  warp_.block->cluster().noteRelease();
  if (warp_.observer)
    warp_.observer->completePhase(place());
}

bool MemoryBarrier::hasPassed(bool parity) {
  const bool passed = state_.parity != parity;
  if (!passed)
    warp_.spinning.noteFutileWait();
  else if (warp_.observer)
    warp_.observer->passBarrier(warp_, lane_, place());
  return passed;
}

Family memoryBarrierFamily() { return opcodes; }

} // namespace hone::emulator
