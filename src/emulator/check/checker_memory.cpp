#include "emulator/check/checker.h"

#include "emulator/machine/cluster.h"

#include <cstring>
#include <fmt/format.h>

namespace hone::emulator {
namespace {

using ptx::Space;
using Action = RaceFinder::Action;
using Strength = RaceFinder::Strength;

/// Padding is shorter than the alignment of what follows it, and few types ask for more than this.
constexpr size_t widestAlignment = 16;
/// Between two barriers. Each has a clock as large as the cluster.
constexpr size_t mostFlags = 1 << 14;

std::string_view describe(const RaceFinder::Access &access) {
  if (access.stamp.time == Ordering::unfinished)
    return "an unfinished asynchronous copy";
  constexpr std::string_view actions[] = {"a read", "a write", "an atomic update"};
  return actions[static_cast<size_t>(access.action)];
}

} // namespace

Checker::Place Checker::placeOf(const Warp &warp, const std::byte *bytes) const {
  const auto address = reinterpret_cast<uint64_t>(bytes);
  for (const auto &block : cluster_.blocks()) {
    const std::span<std::byte> bank = block->bank(Space::Shared);
    if (const uint64_t offset = address - reinterpret_cast<uint64_t>(bank.data()); offset < bank.size())
      return {Space::Shared, block->rank() * bankStride_ + offset};
  }
  const Allocation *allocation = warp.block->findAllocation(address);
  if (!allocation || !allocation->written)
    return {Space::Global};
  return {Space::Global, address - allocation->address(), {allocation->written, allocation->size}};
}

Checker::Place Checker::placeOf(const Warp &warp, Space space, uint64_t address,
                                const std::byte *bytes) const {
  return space == Space::Shared || space == Space::Global
             ? placeOf(warp, bytes)
             : Place{space, static_cast<uint32_t>(address) - kernel_.origins[space]};
}

/// `offset` replaces that of the place.
Taint Checker::taintAt(const Warp &warp, unsigned lane, const Place &place, size_t offset) {
  if (place.space == Space::Shared)
    return offset < sharedTaints_.size() ? sharedTaints_[offset] : 0;
  if (place.space == Space::Local)
    return stateOf(warp).local[offset / LocalMemory::wordBytes][lane];
  return offset < place.written.size() && !place.written[offset] ? unwritten : 0;
}

/// Whether the unwritten bytes lie in a short gap, after written ones and up to an aligned address.
bool Checker::looksLikePadding(const Warp &warp, const Place &place, unsigned size) {
  size_t start = place.offset, end = start + size;
  while (start > 0 && end - start < widestAlignment && taintAt(warp, 0, place, start - 1) == unwritten)
    --start;
  while (end % widestAlignment != 0 && taintAt(warp, 0, place, end) == unwritten)
    ++end;
  return start > 0 && end - start < std::min(widestAlignment, end & -end);
}

/// A value of which any byte is known counts as known, as the rest may be padding.
Taint Checker::load(const Warp &warp, unsigned lane, const Place &place, unsigned size, bool mayBePadding) {
  Taint taint = 0;
  for (size_t offset = place.offset; offset < place.offset + size; ++offset) {
    const Taint ofByte = taintAt(warp, lane, place, offset);
    if (ofByte == 0)
      return 0;
    taint = std::max(taint, ofByte);
  }
  if (taint != unwritten)
    return taint;
  origins_[site] = place.space;
  // Objects on the stack are often copied while they are only partly filled.
  const bool harmless = place.space == Space::Local || (mayBePadding && looksLikePadding(warp, place, size));
  return taintOfRead(site, threadOf(warp, lane), !harmless);
}

void Checker::store(const Warp &warp, unsigned lane, const Place &place, unsigned size, Taint taint) {
  const bool serious = taint & seriousTaint;
  if (place.space == Space::Shared) {
    std::fill_n(&sharedTaints_[place.offset], size, taint);
  } else if (place.space == Space::Local) {
    for (size_t offset = place.offset; offset < place.offset + size; offset += LocalMemory::wordBytes) {
      Taint &word = stateOf(warp).local[offset / LocalMemory::wordBytes][lane];
      word = size < LocalMemory::wordBytes && word == 0 ? 0 : taint;
    }
  } else if (place.space == Space::Global) {
    if (serious)
      reportUse(taint, Effect::Stored);
    if (!place.written.empty())
      std::fill_n(&place.written[place.offset], size, taint == 0 || serious);
  }
}

void Checker::moveTaints(Warp &warp, unsigned lane, const CheckedAccess &access, Place place,
                         bool mayBePadding) {
  const unsigned size = access.elementBytes;
  for (unsigned element = 0; element < access.elements; ++element, place.offset += size) {
    const bool isNeeded = element * size < access.elements * size - access.unusedTail;
    const Taint old =
        access.action == Action::Write || !isNeeded ? 0 : load(warp, lane, place, size, mayBePadding);
    if (access.action != Action::Read) {
      Taint next = access.valueTaints[element] ? warp.read<Taint>(access.valueTaints[element], lane) : 0;
      if (access.action == Action::Update && !access.replaces && (old | next) != 0)
        next = std::max(old, next) | seriousTaint;
      store(warp, lane, place, size, next);
    }
    if (element < access.resultTaints.size() && access.resultTaints[element])
      warp.lanes<Taint>(access.resultTaints[element])[lane] = old;
  }
}

void Checker::synchronize(const Warp &warp, unsigned lane, const CheckedAccess &access,
                          const std::byte *flag) {
  const auto found = flags_.find(flag);
  if (found != flags_.end() && !access.resultTaints.empty())
    ordering_.acquire(found->second, numberOf(warp), laneBit(lane));
  const bool releases = access.releases || (stateOf(warp).fenced & laneBit(lane)) ||
                        (access.strength == Strength::Volatile && kernel_.pollsVolatile);
  if (access.action != Action::Read && releases && (found != flags_.end() || flags_.size() < mostFlags))
    ordering_.release(flags_[flag], numberOf(warp), laneBit(lane));
}

std::optional<Checker::Region> Checker::regionOf(Warp &warp, const CheckedAccess &access,
                                                 const Lanes<uint64_t> &addresses) const {
  const uint64_t leader = addresses[firstLane(warp.active)], size = access.elementBytes * access.elements;
  const Space space = access.address.spaceAt(leader);
  const Allocation *allocation = space == Space::Global ? warp.block->findAllocation(leader) : nullptr;
  const std::span<std::byte> bytes = allocation ? allocation->bytes() : warp.block->bank(Space::Shared);
  const uint64_t start =
      allocation ? allocation->address()
                 : (access.address.space == Space::Generic ? windowOf(space) : 0) + kernel_.origins[space];
  if ((!allocation && space != Space::Shared) || bytes.size() < size)
    return std::nullopt;
  bool allFit = true;
  forEachLane(warp.active, [&](unsigned lane) {
    allFit &= (addresses[lane] - start <= bytes.size() - size) && ((addresses[lane] & (size - 1)) == 0);
  });
  if (!allFit)
    return std::nullopt;
  const Place place =
      !allocation ? Place{space, warp.block->rank() * bankStride_}
                  : Place{space, 0, {allocation->written, allocation->written ? allocation->size : 0}};
  return Region{place, start, bytes.data()};
}

bool Checker::readKnown(Warp &warp, const CheckedAccess &access, const Region &region,
                        const Lanes<uint64_t> &addresses) {
  if (access.action != Action::Read || access.strength != Strength::Plain)
    return false;
  const unsigned size = access.elementBytes * access.elements;
  const bool isShared = region.place.space == Space::Shared;
  const uint64_t displacement = region.place.offset - region.start;
  RaceFinder::Access read{ordering_.stamp(0), site};
  // Two lanes at an address stand for all.
  uint64_t last = UINT64_MAX, beforeLast = last;
  for (Mask lanes = isShared || !region.place.written.empty() ? warp.active : 0; lanes != 0;
       lanes &= lanes - 1) {
    const uint64_t offset = addresses[firstLane(lanes)] + displacement;
    if (std::exchange(beforeLast, std::exchange(last, offset)) == offset)
      continue;
    for (unsigned byte = 0; byte < size; byte += access.elementBytes)
      if (isShared ? sharedTaints_[offset + byte] != 0 : !region.place.written[offset + byte])
        return false;
    read.stamp.thread = threadOf(warp, firstLane(lanes));
    if (isShared && !races_.recordSettledRead(read, offset, size - access.unusedTail))
      return false;
  }
  for (const Slot taint : access.resultTaints)
    if (taint)
      warp.write(taint, Lanes<Taint>{});
  return true;
}

void Checker::access(Warp &warp, const CheckedAccess &access) {
  if (warp.active == 0)
    return;
  const unsigned size = access.elementBytes * access.elements;
  const Visit visit = access.action == Action::Read ? Visit{} : visitOf(warp);
  Lanes<uint64_t> addresses;
  if (access.address.wide)
    addresses = warp.lanes<uint64_t>(access.address.base);
  else
    std::ranges::copy(warp.lanes<uint32_t>(access.address.base), addresses.begin());
  for (uint64_t &address : addresses)
    address += access.address.offset;
  const std::optional<Region> region = regionOf(warp, access, addresses);
  if (region && readKnown(warp, access, *region, addresses))
    return;
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    const Space space = access.address.spaceAt(address);
    const std::byte *bytes = region ? region->bytes + (address - region->start)
                                    : locate(warp, lane, space, address, size, access.unusedTail);
    const Place place =
        region ? Place{space, region->place.offset + (address - region->start), region->place.written}
               : placeOf(warp, space, address, bytes);
    // Where a neighbouring lane reads what lies next to it, this is an element of an array.
    const auto adjoins = [&](Mask neighbour, int64_t step) {
      return (warp.active & neighbour) && addresses[firstLane(neighbour)] == address + step * size;
    };
    const bool inArray =
        access.elements == 1 && (adjoins(laneBit(lane) >> 1, -1) || adjoins(laneBit(lane) << 1, 1));
    moveTaints(warp, lane, access, place, !inArray);
    if (space != Space::Shared && space != Space::Global)
      return;
    if (access.action != Action::Read)
      stateOf(warp).lastStores[lane] = visit;
    if (space == Space::Shared) {
      // With room for the last element's unused bytes.
      std::array<std::byte, 32 + sizeof(uint64_t)> data;
      for (size_t element = 0; element < access.values.size(); ++element) {
        const uint64_t value = access.elementBytes == 8 ? warp.read<uint64_t>(access.values[element], lane)
                                                        : warp.read<uint32_t>(access.values[element], lane);
        std::memcpy(&data[element * access.elementBytes], &value, sizeof value);
      }
      const Action action = access.action == Action::Write && access.strength >= Strength::Atomic
                                ? Action::Update
                                : access.action;
      recordShared({ordering_.stamp(threadOf(warp, lane)), site, action, access.strength},
                   {place.offset, size - access.unusedTail},
                   action == Action::Write && !access.values.empty() ? data.data() : nullptr);
    }
    if (access.strength != Strength::Plain && bankStride_ != 0)
      synchronize(warp, lane, access, bytes);
  });
}

Taint Checker::accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece, bool stores) {
  const Place place = placeOf(warp, piece.data());
  const Taint taint = stores ? 0 : load(warp, lane, place, piece.size(), false);
  if (stores)
    store(warp, lane, place, piece.size(), 0);
  if (place.space == Space::Shared)
    recordShared({ordering_.stamp(threadOf(warp, lane)), site, stores ? Action::Write : Action::Read},
                 {place.offset, piece.size()});
  return taint;
}

void Checker::accessMatrix(Warp &warp, std::span<std::byte *const> pieces, unsigned bytes, bool stores) {
  // Parts of a tile may be uninitialised where their products are thrown away, but hardly all of it.
  Taint least = UINT32_MAX;
  for (const std::byte *piece : pieces)
    least = std::min(least, accessPiece(warp, firstLane(warp.active), {piece, bytes}, stores));
  if (!stores && least != 0)
    reportUse(least, Effect::FillsMatrix);
  ordering_.joinLanes(numberOf(warp), warp.active);
}

void Checker::recordShared(const RaceFinder::Access &access, Range range, const std::byte *data) {
  const std::optional<RaceFinder::Access> rival = races_.record(access, range.offset, range.size, data);
  if (!rival)
    return;
  const auto describeRace = [&] {
    const bool byAgent = rival->stamp.thread / warpSize >= warps_.size();
    return fmt::format(
        "a race on shared address {:#x}: {} in {}, at {}, is not ordered after {}, at {}",
        sharedAddressOf(range), describe(access), describeThread(access.stamp.thread), describeSite(site),
        byAgent ? "an asynchronous copy"
                : fmt::format("{} in {}", describe(*rival), describeThread(rival->stamp.thread)),
        describeSite(rival->site));
  };
  // Lanes may store what they have no use for in one spare place, as CUB's do.
  if (rival->action == Action::Write && access.action == Action::Write &&
      rival->stamp.time != Ordering::unfinished && access.stamp.time != Ordering::unfinished &&
      rival->stamp.thread / warpSize == access.stamp.thread / warpSize) {
    std::fill_n(&sharedTaints_[range.offset], range.size, taintOfRead(site, access.stamp.thread, true));
    if (!contests_.contains(site))
      contests_[site] = describeRace();
  } else if (isNew('r', rival->site, site)) {
    report('r', rival->site, site, describeRace());
  }
}

void Checker::reportUse(Taint taint, Effect effect) {
  const uint32_t origin = siteOf(taint);
  const auto contest = contests_.find(origin);
  const Space space = origins_[origin];
  // Their merges compare what lies past the end of a tile, and drop the outcome afterwards.
  const std::string_view entry = kernel_.entry->function->name;
  const bool inLibrary = entry.starts_with("_ZN3cub") || entry.starts_with("_ZN6thrust");
  if ((effect == Effect::Decides && space == Space::Shared && inLibrary) || !isNew('u', origin, origin))
    return;
  constexpr std::string_view effects[] = {"decides a branch",           "is used as an address",
                                          "is stored to global memory", "is printed",
                                          "fills a whole matrix",       "serves as an mbarrier"};
  const std::string cause =
      contest != contests_.end()
          ? contest->second
          : fmt::format("a read of uninitialised {} memory in {}, at {}",
                        space == Space::Global   ? "global"
                        : space == Space::Shared ? "shared"
                                                 : "local",
                        describeThread(emulator::threadOf(taint)), describeSite(origin));
  report(
      contest != contests_.end() ? 'r' : 'u', origin, origin,
      fmt::format("{}; its value {} at {}", cause, effects[static_cast<size_t>(effect)], describeSite(site)));
}

void Checker::use(const Warp &warp, const Lanes<Taint> &taints, Effect effect) {
  if (__builtin_reduce_or(__builtin_bit_cast(Vector<Taint>, taints)) != 0)
    forEachLane(warp.active, [&](unsigned lane) {
      if (taints[lane] != 0)
        reportUse(taints[lane], effect);
    });
}

void Checker::useMemory(Warp &warp, unsigned lane, uint64_t address, unsigned size) {
  const Place place =
      placeOf(warp, spaceOf(address), address, locate(warp, lane, Space::Generic, address, size));
  // The compiler leaves an argument that it knows to be undefined unwritten, and there is no read to name.
  if (const Taint taint = taintAt(warp, lane, place, place.offset); taint > unwritten)
    reportUse(taint, Effect::Printed);
}

void Checker::setLocal(const Warp &warp, uint32_t start, uint32_t end, Mask lanes, Taint taint) {
  std::vector<Lanes<Taint>> &words = stateOf(warp).local;
  const size_t past = LocalMemory::indexOf(end + LocalMemory::wordBytes - 1);
  words.resize(std::max(words.size(), past));
  for (size_t word = LocalMemory::indexOf(start); word < past; ++word)
    writeLanes(words[word], broadcast(taint), lanes);
}

void Checker::copyLocal(const Warp &warp, uint32_t to, uint32_t from, Mask lanes) {
  std::vector<Lanes<Taint>> &words = stateOf(warp).local;
  // The compiler leaves out what is undefined or unused, which is no read of the program's.
  forEachLane(lanes, [&](unsigned lane) {
    const Taint taint = words[LocalMemory::indexOf(from)][lane];
    words[LocalMemory::indexOf(to)][lane] = taint == unwritten ? 0 : taint;
  });
}

} // namespace hone::emulator
