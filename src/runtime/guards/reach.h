#pragma once

#include "protocol/facts.h"
#include "runtime/cuda/memory_map.h"

namespace hone::runtime {

/// The values of a kernel's slots in one launch.
struct SlotValues {
  std::span<const protocol::Slot> slots;
  std::span<const uint64_t> values;

  std::optional<uint64_t> at(const protocol::Place &place) const;
};

/// The bytes that one launch can touch through a pointer.
struct Reach {
  Reach() = default;
  Reach(uint64_t address, const protocol::Extent &extent, const SlotValues &launch);

  /// An address in the memory that it goes through.
  uint64_t anchor() const { return std::clamp(address, bytes.begin, bytes.end - 1); }
  /// A walk that begins at the start of an allocation stays there.
  AddressRange confinedTo(const Allocation &home) const;

  uint64_t address = 0;
  /// Empty if nothing is reached.
  AddressRange bytes;
  /// What the first step of each walk reaches.
  AddressRange firstSteps;
};

} // namespace hone::runtime
