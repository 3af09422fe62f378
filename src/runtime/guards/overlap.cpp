#include "runtime/guards/overlap.h"

#include <algorithm>

namespace hone::runtime {
namespace {

uint64_t displace(uint64_t address, int64_t offset) {
  uint64_t result = 0;
  return !__builtin_add_overflow(address, offset, &result) ? result : offset < 0 ? 0 : UINT64_MAX;
}

} // namespace

Overlap::Overlap(PFN_cuPointerGetAttributes_v7000 pointerAttributes, std::span<const protocol::Slot> slots,
                 std::span<const uint64_t> values)
    : pointerAttributes_(pointerAttributes) {
  for (const protocol::Slot::Access access : {protocol::Slot::Access::Write, protocol::Slot::Access::Read}) {
    writers_ = count_;
    for (size_t slot = 0; slot < slots.size(); ++slot)
      if (slots[slot].access == access)
        pointers_[count_++] = {.slot = slot, .address = values[slot]};
  }
}

template <class Visit> void Overlap::forEachPair(Visit visit) {
  for (size_t writer = 0; writer < writers_; ++writer)
    for (size_t other = writer + 1; other < count_; ++other)
      visit(pointers_[writer], pointers_[other]);
}

void Overlap::measure(std::span<const protocol::Extent> extents) {
  for (Pointer &pointer : std::span(pointers_).first(count_)) {
    const protocol::Extent extent = extents[pointer.slot];
    pointer.reach = extent.empty() ? AddressRange{0, 0}
                                   : AddressRange{displace(pointer.address, extent.begin),
                                                  displace(pointer.address, extent.end)};
    pointer.firstSteps = {displace(pointer.address, extent.firstBegin),
                          displace(pointer.address, extent.firstEnd)};
  }
}

AddressRange Overlap::allocationOf(Pointer &pointer) const {
  if (!pointer.allocation)
    pointer.allocation = plainAllocation(
        pointerAttributes_, std::clamp(pointer.address, pointer.reach.begin, pointer.reach.end - 1));
  return *pointer.allocation;
}

/// A walk that starts inside an allocation stays there.
AddressRange Overlap::confinedReach(Pointer &pointer) const {
  const AddressRange home = allocationOf(pointer);
  // A pointer shifted for global indices, as in `part - first`, may land inside another allocation.
  if (pointer.address != home.begin || !home.meets(pointer.firstSteps))
    return pointer.reach;
  return {std::max(pointer.reach.begin, std::min(home.begin, pointer.firstSteps.begin)),
          pointer.firstSteps.end <= home.end ? std::min(pointer.reach.end, home.end) : pointer.reach.end};
}

inline bool Overlap::mayOverlap(Pointer &first, Pointer &second) const {
  if (first.reach.empty() || second.reach.empty())
    return false;
  // A program can map the same memory at two addresses.
  return (allocationOf(first).empty() && allocationOf(second).empty()) ||
         (first.reach.meets(second.reach) && confinedReach(first).meets(confinedReach(second)));
}

void Overlap::group(std::span<const protocol::Extent> extents, std::span<protocol::Fact> facts) {
  for (size_t slot = 0; slot < facts.size(); ++slot)
    facts[slot].group = slot;
  const bool guess = extents.empty();
  if (!guess)
    measure(extents);
  forEachPair([&](Pointer &first, Pointer &second) {
    if (guess ? first.address != second.address || first.address == 0 : !mayOverlap(first, second))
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
    apart = apart && (facts[first.slot].group == facts[second.slot].group || !mayOverlap(first, second));
  });
  return apart;
}

bool Overlap::spares(AddressRange bytes) {
  return std::ranges::none_of(std::span(pointers_).first(writers_), [&](Pointer &writer) {
    return writer.reach.meets(bytes) && confinedReach(writer).meets(bytes);
  });
}

} // namespace hone::runtime
