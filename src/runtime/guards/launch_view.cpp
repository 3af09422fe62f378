#include "runtime/guards/launch_view.h"

#include <algorithm>
#include <cstring>

namespace hone::runtime {

uint64_t readPlace(const HoneLaunch &launch, const protocol::Place &place) {
  if (place.source != protocol::Place::Source::Parameter) {
    const dim3 &shape =
        place.source == protocol::Place::Source::Block ? launch.config.blockDim : launch.config.gridDim;
    return place.index == 0 ? shape.x : place.index == 1 ? shape.y : shape.z;
  }
  const char *bytes = static_cast<const char *>(launch.arguments[place.index]) + place.offset;
  uint64_t value = 0;
  // With a constant size, each is one load.
  place.size == 8   ? std::memcpy(&value, bytes, 8)
  : place.size == 4 ? std::memcpy(&value, bytes, 4)
                    : std::memcpy(&value, bytes, place.size);
  return value;
}

LaunchView::LaunchView(MemoryMap memory, const protocol::KernelSummary &kernel, const HoneLaunch &launch,
                       Occasion occasion)
    : Occasion(occasion), kernel(kernel), launch(launch),
      threads(static_cast<double>(volume(launch.config.gridDim)) *
              static_cast<double>(volume(launch.config.blockDim))),
      work(threads * static_cast<double>(kernel.work)), memory(std::move(memory)),
      values(readSlots(kernel.slots)), overlap(this->memory, {kernel.slots, values}, !isInGraph) {}

std::span<const uint64_t> LaunchView::readSlots(std::span<const protocol::Slot> slots) {
  std::ranges::transform(slots, storage_.begin(),
                         [&](const protocol::Slot &slot) { return readPlace(launch, slot.place); });
  return {storage_.data(), slots.size()};
}

uint64_t LaunchView::read(const protocol::Place &place) {
  if (place.source == protocol::Place::Source::Parameter && !SlotValues{kernel.slots, values}.at(place))
    limitRepeats(0);
  return readPlace(launch, place);
}

bool LaunchView::satisfies(const protocol::Facts &facts, std::span<const protocol::Extent> extents) {
  return extents.size() == values.size() &&
         std::ranges::equal(
             facts, values,
             [](const protocol::Fact &fact, uint64_t value) { return fact.holdsFor(value); }) &&
         overlap.respects(extents, facts);
}

} // namespace hone::runtime
