#include "runtime/guards/overlap.h"

#include <algorithm>

namespace hone::runtime {

Overlap::Overlap(MemoryMap &memory, SlotValues launch, bool confinesWalks)
    : memory_(memory), launch_(launch), confinesWalks_(confinesWalks) {
  pointers_.reserve(launch.slots.size());
  for (const protocol::Slot::Access access : {protocol::Slot::Access::Write, protocol::Slot::Access::Read}) {
    writers_ = pointers_.size();
    for (size_t slot = 0; slot < launch.slots.size(); ++slot)
      if (launch.slots[slot].access == access)
        pointers_.push_back({slot, {}});
  }
}

template <class Visit> void Overlap::forEachPair(Visit visit) {
  for (size_t writer = 0; writer < writers_; ++writer)
    for (size_t other = writer + 1; other < pointers_.size(); ++other)
      visit(pointers_[writer], pointers_[other]);
}

void Overlap::measure(std::span<const protocol::Extent> extents) {
  for (Pointer &pointer : pointers_)
    pointer.reach = Reach(launch_.values[pointer.slot], extents[pointer.slot], launch_);
}

bool Overlap::meets(const Reach &first, const Reach &second) {
  if (!first.bytes.meets(second.bytes) || !confinesWalks_)
    return first.bytes.meets(second.bytes);
  const Allocation ofFirst = memory_.find(first.anchor()), ofSecond = memory_.find(second.anchor());
  const AddressRange one = first.confinedTo(ofFirst), other = second.confinedTo(ofSecond);
  if (one.meets(other))
    return true;
  const bool needsFirst = first.bytes.meets(other);
  if (needsFirst)
    memory_.rely(ofFirst);
  if (!needsFirst || one.meets(second.bytes))
    memory_.rely(ofSecond);
  return false;
}

bool Overlap::mayOverlap(const Reach &first, const Reach &second) {
  return !first.bytes.empty() && !second.bytes.empty() &&
         (meets(first, second) ||
          memory_.mayAlias(first.bytes, first.anchor(), second.bytes, second.anchor()));
}

void Overlap::group(std::span<const protocol::Extent> extents, std::span<protocol::Fact> facts) {
  for (size_t slot = 0; slot < facts.size(); ++slot)
    facts[slot].group = slot;
  const bool guess = extents.empty();
  if (!guess)
    measure(extents);
  forEachPair([&](Pointer &first, Pointer &second) {
    const uint64_t address = launch_.values[first.slot];
    if (guess ? address != launch_.values[second.slot] || address == 0
              : !mayOverlap(first.reach, second.reach))
      return;
    const auto [kept, merged] = std::minmax({facts[first.slot].group, facts[second.slot].group});
    for (protocol::Fact &fact : facts)
      if (fact.group == merged)
        fact.group = kept;
  });
}

bool Overlap::respects(std::span<const protocol::Extent> extents, std::span<const protocol::Fact> facts) {
  measure(extents);
  bool apart = true;
  forEachPair([&](Pointer &first, Pointer &second) {
    apart = apart &&
            (facts[first.slot].group == facts[second.slot].group || !mayOverlap(first.reach, second.reach));
  });
  return apart;
}

AddressRange Overlap::partReached(const Pointer &pointer, AddressRange bytes) {
  if (!pointer.reach.bytes.meets(bytes))
    return {};
  const Allocation home = memory_.find(pointer.reach.anchor());
  memory_.rely(home);
  return pointer.reach.confinedTo(home).within(bytes);
}

bool Overlap::spares(AddressRange bytes) {
  return std::ranges::all_of(std::span(pointers_).first(writers_),
                             [&](const Pointer &writer) { return partReached(writer, bytes).empty(); });
}

uint64_t Overlap::bytesApart(const protocol::Place &place, uint64_t most) {
  const std::optional<uint64_t> start = launch_.at(place);
  for (const Pointer &other : pointers_)
    if (start && launch_.slots[other.slot].place != place)
      if (const AddressRange reached = partReached(other, {*start, *start + most}); !reached.empty())
        most = reached.begin - *start;
  return start ? most : 0;
}

} // namespace hone::runtime
