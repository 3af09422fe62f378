#include "runtime/guards/launch_view.h"

#include <algorithm>
#include <cstring>

namespace hone::runtime {

LaunchView::LaunchView(PFN_cuPointerGetAttributes_v7000 pointerAttributes,
                       const protocol::KernelSummary &kernel, const HoneLaunch &launch, bool first)
    : kernel(kernel), launch(launch), first(first),
      threads(static_cast<double>(volume(launch.config.gridDim)) *
              static_cast<double>(volume(launch.config.blockDim))),
      work(threads * static_cast<double>(kernel.work)), values(readSlots(kernel.slots)),
      overlap(pointerAttributes, kernel.slots, values) {}

std::span<const uint64_t> LaunchView::readSlots(std::span<const protocol::Slot> slots) {
  std::ranges::transform(slots, storage_.begin(),
                         [&](const protocol::Slot &slot) { return read(slot.place); });
  return {storage_.data(), slots.size()};
}

uint64_t LaunchView::read(const protocol::Place &place) const {
  if (place.source != protocol::Place::Source::Parameter) {
    const dim3 &shape =
        place.source == protocol::Place::Source::Block ? launch.config.blockDim : launch.config.gridDim;
    return place.index == 0 ? shape.x : place.index == 1 ? shape.y : shape.z;
  }
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const char *>(launch.arguments[place.index]) + place.offset, place.size);
  return value;
}

bool LaunchView::satisfies(const protocol::Facts &facts, std::span<const protocol::Extent> extents) {
  return extents.size() == values.size() &&
         std::ranges::equal(
             facts, values,
             [](const protocol::Fact &fact, uint64_t value) { return fact.holdsFor(value); }) &&
         overlap.respects(extents, facts);
}

} // namespace hone::runtime
