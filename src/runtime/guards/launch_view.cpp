#include "runtime/guards/launch_view.h"

#include <algorithm>
#include <cstring>

namespace hone::runtime {

LaunchView::LaunchView(const DriverApi &driver, const protocol::KernelSummary &kernel,
                       const HoneLaunch &launch, bool first)
    : launch(launch), first(first), work(static_cast<double>(volume(launch.config.gridDim)) *
                                         static_cast<double>(volume(launch.config.blockDim) * kernel.work)),
      values(readSlots(kernel.slots)), overlap(driver.pointerGetAttributes, kernel.slots, values) {}

std::span<const uint64_t> LaunchView::readSlots(std::span<const protocol::Slot> slots) {
  std::ranges::transform(slots, storage_.begin(),
                         [&](const protocol::Slot &slot) { return read(slot.place); });
  return {storage_.data(), slots.size()};
}

uint64_t LaunchView::read(const protocol::Place &place) const {
  if (place.source != protocol::Place::Source::Parameter)
    return along(place.source == protocol::Place::Source::Block ? launch.config.blockDim
                                                                : launch.config.gridDim,
                 place.index);
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const char *>(launch.arguments[place.index]) + place.offset, place.size);
  return value;
}

bool LaunchView::satisfies(const protocol::Variant &variant) {
  return variant.extents.size() == values.size() &&
         std::ranges::equal(
             variant.facts, values,
             [](const protocol::Fact &fact, uint64_t value) { return fact.holdsFor(value); }) &&
         overlap.respects(variant.extents, variant.facts);
}

} // namespace hone::runtime
