#include "emulator/check/access_check.h"

#include <cstring>

namespace hone::emulator {

using ptx::Space;
using Action = RaceFinder::Action;
using Strength = RaceFinder::Strength;

std::optional<AccessCheck::Buffer> AccessCheck::bufferOf(const Warp &warp, const CheckedAccess &access,
                                                         const Lanes<uint64_t> &addresses) const {
  const uint64_t leader = addresses[firstLane(warp.active)], size = access.elementBytes * access.elements;
  const Space space = access.address.spaceAt(leader);
  const Allocation *allocation = space == Space::Global ? warp.block->findAllocation(leader) : nullptr;
  const std::span<std::byte> bytes = allocation ? allocation->bytes() : warp.block->bank(Space::Shared);
  const uint64_t start = allocation ? allocation->address()
                                    : (access.address.space == Space::Generic ? windowOf(space) : 0) +
                                          view_.kernel.origins[space];
  if ((!allocation && space != Space::Shared) || bytes.size() < size)
    return std::nullopt;
  bool allFit = true;
  forEachLane(warp.active, [&](unsigned lane) {
    allFit &= (addresses[lane] - start <= bytes.size() - size) && ((addresses[lane] & (size - 1)) == 0);
  });
  if (!allFit)
    return std::nullopt;
  const Shadow shadow =
      !allocation ? Shadow{space, view_.bankOf(*warp.block)}
                  : Shadow{space, 0, {allocation->written, allocation->written ? allocation->size : 0}};
  return Buffer{shadow, start, bytes.data()};
}

bool AccessCheck::readKnown(const Warp &warp, const CheckedAccess &access, const Buffer &buffer,
                            const Lanes<uint64_t> &addresses) {
  if (access.action != Action::Read || access.strength != Strength::Plain)
    return false;
  const unsigned size = access.elementBytes * access.elements;
  const bool isShared = buffer.shadow.space == Space::Shared;
  const uint64_t displacement = buffer.shadow.offset - buffer.start;
  RaceFinder::Access read = races_.accessBy(warp, 0, Action::Read);
  const unsigned firstThread = read.stamp.thread;
  const ValueCheck &values = values_;
  RaceFinder &finder = races_.finder;
  // Two lanes at an address stand for all.
  uint64_t last = UINT64_MAX, beforeLast = last;
  for (Mask lanes = isShared || !buffer.shadow.written.empty() ? warp.active : 0; lanes != 0;
       lanes &= lanes - 1) {
    const uint64_t offset = addresses[firstLane(lanes)] + displacement;
    if (std::exchange(beforeLast, std::exchange(last, offset)) == offset)
      continue;
    for (unsigned byte = 0; byte < size; byte += access.elementBytes)
      if (isShared ? !values.isKnownInShared(offset + byte) : !buffer.shadow.written[offset + byte])
        return false;
    read.stamp.thread = firstThread + firstLane(lanes);
    if (isShared && !finder.recordSettledRead(read, offset, size - access.unusedTail))
      return false;
  }
  for (const Slot taint : access.resultTaints)
    if (taint)
      warp.write(taint, Lanes<Taint>{});
  return true;
}

inline void AccessCheck::recordShared(const Warp &warp, unsigned lane, const CheckedAccess &access,
                                      size_t offset) {
  // With room for the last element's unused bytes.
  std::array<std::byte, 32 + sizeof(uint64_t)> data;
  for (size_t element = 0; element < access.values.size(); ++element) {
    const uint64_t value = access.elementBytes == 8 ? warp.read<uint64_t>(access.values[element], lane)
                                                    : warp.read<uint32_t>(access.values[element], lane);
    std::memcpy(&data[element * access.elementBytes], &value, sizeof value);
  }
  const Action action =
      access.action == Action::Write && access.strength >= Strength::Atomic ? Action::Update : access.action;
  races_.record(races_.accessBy(warp, lane, action, access.strength),
                {offset, access.elementBytes * access.elements - access.unusedTail},
                action == Action::Write && !access.values.empty() ? data.data() : nullptr);
}

void AccessCheck::access(Warp &warp, const CheckedAccess &access) {
  if (warp.active == 0)
    return;
  const unsigned size = access.elementBytes * access.elements;
  const BarrierCheck::Visit visit =
      access.action == Action::Read ? BarrierCheck::Visit{} : barriers_.visitOf(warp);
  Lanes<uint64_t> addresses;
  if (access.address.wide)
    addresses = warp.lanes<uint64_t>(access.address.base);
  else
    std::ranges::copy(warp.lanes<uint32_t>(access.address.base), addresses.begin());
  for (uint64_t &address : addresses)
    address += access.address.offset;
  const std::optional<Buffer> buffer = bufferOf(warp, access, addresses);
  if (buffer && readKnown(warp, access, *buffer, addresses))
    return;
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    const Space space = access.address.spaceAt(address);
    const std::byte *bytes = buffer ? buffer->bytes + (address - buffer->start)
                                    : locate(warp, lane, space, address, size, access.unusedTail);
    const Shadow shadow =
        buffer ? buffer->shadow + (address - buffer->start) : view_.shadowOf(warp, space, address, bytes);
    // Where a neighbouring lane reads what lies next to it, this is an element of an array.
    const auto adjoins = [&](Mask neighbour, int64_t step) {
      return (warp.active & neighbour) && addresses[firstLane(neighbour)] == address + step * size;
    };
    const bool inArray =
        access.elements == 1 && (adjoins(laneBit(lane) >> 1, -1) || adjoins(laneBit(lane) << 1, 1));
    values_.move(warp, lane, access, shadow, !inArray);
    if (space != Space::Shared && space != Space::Global)
      return;
    if (access.action != Action::Read)
      barriers_.noteStore(warp, lane, visit);
    if (space == Space::Shared)
      recordShared(warp, lane, access, shadow.offset);
    if (access.strength != Strength::Plain && view_.hasSharedMemory())
      races_.synchronize(warp, lane, access, bytes);
  });
}

Taint AccessCheck::accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece,
                               bool stores) {
  const Shadow shadow = view_.shadowOf(warp, piece.data());
  const Taint taint = stores ? 0 : values_.load(warp, lane, shadow, piece.size(), false);
  if (stores)
    values_.store(warp, lane, shadow, piece.size(), 0);
  if (shadow.space == Space::Shared)
    races_.record(races_.accessBy(warp, lane, stores ? Action::Write : Action::Read),
                  {shadow.offset, piece.size()});
  return taint;
}

void AccessCheck::accessMatrix(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes,
                               bool stores) {
  // Parts of a tile may be uninitialised where their products are thrown away, but hardly all of it.
  Taint least = UINT32_MAX;
  for (const std::byte *piece : pieces)
    least = std::min(least, accessPiece(warp, firstLane(warp.active), {piece, bytes}, stores));
  if (!stores && least != 0)
    values_.use(least, Effect::FillsMatrix);
  races_.ordering.joinLanes(view_.numberOf(warp), warp.active);
}

} // namespace hone::emulator
