// Asynchronous copies. Each is done at once, which is one of the orders that a GPU may choose, so waiting for
// them matters only to the checks.

#include "emulator/instructions/async_copy.h"

#include "emulator/instructions/bulk_copy.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/instructions/tensor_copy.h"
#include "emulator/machine/fault.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

constexpr unsigned bulkAlignment = 16;

struct Copy {
  CopyTarget target;
  AddressOperand from;
  /// How much is read. The rest of `size` is filled with zeros.
  Slot sourceBytes;
  unsigned size = 0;
  /// If set, it combines elements of `size` bytes in place of copying.
  Reduction reduction = nullptr;
  /// What st.async and red.async have in place of `from`.
  std::vector<Slot> values;
};

uint32_t bytesUnlessIgnored(bool ignored, uint32_t size) { return ignored ? 0 : size; }

void copySmall(const Op &op, Warp &warp) {
  const Copy &copy = detailOf<Copy>(op);
  Lanes<uint64_t> targets, sources;
  size_t written = 0, read = 0;
  ++warp.spinning.progress;
  forEachLane(warp.active, [&](unsigned lane) {
    const unsigned bytes = std::min(warp.read<uint32_t>(copy.sourceBytes, lane), copy.size);
    std::byte *to =
        locate(warp, lane, Space::Shared, targets[written++] = copy.target.to.of(warp, lane), copy.size);
    const std::byte *from =
        bytes == 0 ? to
                   : locate(warp, lane, Space::Global, sources[read++] = copy.from.of(warp, lane), copy.size,
                            copy.size - bytes);
    if (warp.observer)
      warp.observer->copyAsync(warp, lane, {to, copy.size}, {from, bytes}, nullptr, false);
    if (bytes == bulkAlignment) {
      std::memcpy(to, from, bulkAlignment);
    } else {
      std::memmove(to, from, bytes);
      std::memset(to + bytes, 0, copy.size - bytes);
    }
  });
  if (warp.meter && read != 0)
    countAccess(warp, Space::Global, Meter::Access::Load, {std::span(sources).first(read), copy.size},
                copy.size);
  if (warp.meter && written != 0)
    countAccess(warp, Space::Shared, Meter::Access::Store, {std::span(targets).first(written), copy.size},
                copy.size);
}

void deliver(const Copy &copy, Warp &warp, unsigned lane, std::span<const std::byte> data,
             unsigned alignment) {
  const Space space = copy.target.to.space;
  copy.target.deliver(warp, lane, [&](uint64_t address, const MemoryBarrier *barrier) {
    moveAsync(warp, lane, {locateRange(warp, lane, space, address, data.size(), alignment), data.size()},
              data, barrier, copy.reduction, copy.size);
    if (copy.values.empty())
      ChunkCounter(warp, space, Meter::Access::Store).add(address, data.size());
    return data.size();
  });
}

void copyBulk(const Op &op, Warp &warp) {
  const Copy &copy = detailOf<Copy>(op);
  forEachLane(warp.active, [&](unsigned lane) {
    const auto size = warp.read<uint32_t>(copy.sourceBytes, lane);
    if (size % bulkAlignment != 0)
      throw Fault(Fault::Kind::MisalignedAddress,
                  fmt::format("a bulk copy has {} bytes, which is no multiple of 16", size), lane);
    if (size == 0)
      return;
    const uint64_t source = copy.from.of(warp, lane);
    const std::span data(locateRange(warp, lane, copy.from.space, source, size, bulkAlignment), size);
    ChunkCounter(warp, copy.from.space, Meter::Access::Load).add(source, size);
    deliver(copy, warp, lane, data, bulkAlignment);
  });
}

template <class W> void sendValues(const Op &op, Warp &warp) {
  const Copy &copy = detailOf<Copy>(op);
  forEachLane(warp.active, [&](unsigned lane) {
    std::array<W, 4> values{};
    for (size_t element = 0; element < copy.values.size(); ++element)
      values[element] = warp.read<W>(copy.values[element], lane);
    const auto data = std::as_bytes(std::span(values).first(copy.values.size()));
    deliver(copy, warp, lane, data, data.size());
  });
}

/// Unless `Counts`, the barrier expects one arrival more, so that nothing changes.
template <bool Counts> void arriveAfterCopies(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    MemoryBarrier barrier(warp, lane, op.space, addressOfLane(op, warp, lane));
    if (warp.observer)
      warp.observer->tieCopiesTo(warp, lane, barrier.place());
    if (Counts)
      barrier.arrive(1);
  });
}

using Copies = Observer::Copies;

// `mode` is the kind of the copies.
void commitGroup(const Op &op, Warp &warp) {
  warp.observer->commitCopies(warp, static_cast<Copies>(op.mode));
}
void awaitGroups(const Op &op, Warp &warp) {
  warp.observer->awaitCopies(warp, static_cast<Copies>(op.mode), op.immediate);
}

bool decodeGroup(Decoder &decoder, bool bulk) {
  const std::optional<unsigned> action = decoder.takeAny({"commit_group", "wait_all", "wait_group"});
  if (!action)
    return false;
  decoder.take("read");
  if (!decoder.kernel().observers)
    return true;
  const auto kind = static_cast<uint8_t>(bulk ? Copies::Bulk : Copies::Small);
  if (!decoder.has("wait_group"))
    decoder.emit({.run = commitGroup, .mode = kind});
  if (!decoder.has("commit_group"))
    decoder.emit({.run = awaitGroups,
                  .immediate = decoder.has("wait_all") ? 0 : static_cast<int64_t>(decoder.operand(0).value),
                  .mode = kind});
  return true;
}

void decodeSmall(Decoder &decoder, Copy copy) {
  const ptx::Operand &size = decoder.operand(2);
  decoder.require(size.isImmediate() && (size.value == 4 || size.value == 8 || size.value == 16) &&
                  copy.target.to.space == Space::Shared && copy.from.space == Space::Global);
  copy.size = size.value;
  copy.sourceBytes = decoder.constant(copy.size);
  if (decoder.operandCount() > 3U + decoder.has("L2::cache_hint")) {
    const ptx::Operand &limit = decoder.operand(3);
    const bool isFlag = limit.kind == ptx::Operand::Kind::Register &&
                        decoder.routine().body.registers[limit.index] == Type::Pred;
    copy.sourceBytes = isFlag ? decoder.compute(lanewise<bytesUnlessIgnored>(),
                                                {decoder.source(limit, Type::Pred), copy.sourceBytes})
                              : decoder.source(limit, Type::U32);
  }
  decoder.emit({.run = copySmall, .immediate = decoder.keep(std::move(copy))});
}

void decodeBulk(Decoder &decoder, Copy copy) {
  copy.sourceBytes = decoder.source(2, Type::U32);
  copy.target.takeCompletion(decoder, 3, 4);
  if (decoder.take("reduce")) {
    const Type type = decoder.takeType();
    copy.size = ptx::sizeOf(type);
    copy.reduction = takeReduction(decoder, type);
  }
  decoder.emit({.run = copyBulk, .immediate = decoder.keep(std::move(copy))});
}

void decodeCopy(Decoder &decoder) {
  decoder.takeOne({"async"});
  const bool bulk = decoder.take("bulk");
  if (decodeGroup(decoder, bulk))
    return;
  if (decoder.take("prefetch"))
    return decoder.takeAll("");
  if (bulk && decoder.take("tensor"))
    return decodeTensorCopy(decoder);
  if (decoder.take("mbarrier")) {
    decoder.require(decoder.take("arrive") && decoder.take("b64"));
    Op op = takeAddress(decoder, 0);
    op.run = decoder.take("noinc") ? arriveAfterCopies<true> : arriveAfterCopies<false>;
    return decoder.emit(op);
  }
  takeOrderAndHints(decoder);
  const Copy copy{.target = {decoder.address(0, decoder.takeSpace())},
                  .from = decoder.address(1, decoder.takeSpace())};
  decoder.require(copy.target.to.space != Space::Generic && copy.from.space != Space::Generic);
  (bulk ? decodeBulk : decodeSmall)(decoder, copy);
}

constexpr Implementation opcodes[] = {{Opcode::Cp, decodeCopy}};

} // namespace

void decodeAsyncUpdate(Decoder &decoder) {
  decoder.require(decoder.take("async") && decoder.take("mbarrier::complete_tx::bytes"));
  takeOrderAndHints(decoder);
  const Space space = decoder.takeSpace();
  const Type type = decoder.takeType();
  Copy copy{.target = {decoder.address(0, space), decoder.address(2, space)}, .size = ptx::sizeOf(type)};
  for (const ptx::Operand &value : takeElements(decoder, 1))
    copy.values.push_back(decoder.source(value, type));
  decoder.require((copy.size == 4 || copy.size == 8) && copy.values.size() <= 4);
  if (decoder.opcode() == Opcode::Red)
    copy.reduction = takeReduction(decoder, type);
  decoder.emit({.run = Decoder::forWord(type, []<class W> { return Handler{sendValues<W>}; }),
                .immediate = decoder.keep(std::move(copy))});
}

Family asyncCopyFamily() { return opcodes; }

} // namespace hone::emulator
