#include "runtime/guards/reach.h"

namespace hone::runtime {
namespace {

uint64_t displace(uint64_t address, int64_t offset) {
  uint64_t result = 0;
  return !__builtin_add_overflow(address, offset, &result) ? result : offset < 0 ? 0 : UINT64_MAX;
}

} // namespace

std::optional<uint64_t> SlotValues::at(const protocol::Place &place) const {
  const auto slot = std::ranges::find(slots, place, &protocol::Slot::place);
  return slot == slots.end() ? std::nullopt : std::optional(values[slot - slots.begin()]);
}

Reach::Reach(uint64_t address, const protocol::Extent &extent, const SlotValues &launch)
    : address(address), firstSteps{displace(address, extent.firstBegin), displace(address, extent.firstEnd)} {
  if (extent.empty())
    return;
  bytes = {displace(address, extent.begin), displace(address, extent.end)};
  uint64_t limit = extent.limits.empty() ? UINT64_MAX : 0;
  for (const protocol::Formula &formula : extent.limits)
    limit = std::max(limit, formula.evaluate([&](const protocol::Formula::Term &term) {
      return launch.at(term.place).value_or(UINT64_MAX);
    }));
  if (limit <= protocol::Extent::highest)
    bytes =
        bytes.within({displace(address, extent.limitBegin), displace(address, static_cast<int64_t>(limit))});
}

AddressRange Reach::confinedTo(const Allocation &home) const {
  // A pointer shifted for global indices, as in `part - first`, may land inside another allocation.
  if (!home.isPlain() || address != home.range.begin || !home.range.meets(firstSteps))
    return bytes;
  return bytes.within({std::min(home.range.begin, firstSteps.begin),
                       firstSteps.end <= home.range.end ? home.range.end : UINT64_MAX});
}

} // namespace hone::runtime
