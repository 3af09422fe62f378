#pragma once

#include "protocol/allocation.h"
#include "runtime/cuda/driver_api.h"
#include "runtime/cuda/features.h"

#include <optional>
#include <span>
#include <vector>

namespace hone::runtime {

using protocol::AddressRange;
using protocol::Allocation;

/// One driver call, and for pooled or mapped memory two.
Allocation allocationAt(const DriverApi &driver, uint64_t address);

/// What one launch has learnt about the memory around its pointers. Nothing is kept for the next: an address
/// may be freed and handed out again behind any API.
class MemoryMap {
public:
  MemoryMap(const DriverApi &driver, const Features &features) : driver_(&driver), features_(&features) {}
  /// For a launch of an earlier run.
  explicit MemoryMap(std::vector<Allocation> recorded) : known_(std::move(recorded)) {}

  Allocation find(uint64_t address);
  /// The part of `range` that is allocated without a gap around `address`.
  AddressRange allocatedPart(AddressRange range, uint64_t address);
  /// For ranges that are apart: whether the program may have mapped the same memory into both.
  bool mayAlias(AddressRange first, uint64_t inFirst, AddressRange second, uint64_t inSecond);

  /// Notes that a conclusion holds only while this allocation stays as it is.
  void rely(const Allocation &allocation);
  std::span<const Allocation> reliances() const { return reliances_; }
  const std::vector<Allocation> &known() const { return known_; }

private:
  /// Nothing if there are gaps, or too many.
  std::optional<std::vector<Allocation>> mappingsOf(AddressRange range);

  const DriverApi *driver_ = nullptr;
  const Features *features_ = nullptr;
  std::vector<Allocation> known_, reliances_;
};

} // namespace hone::runtime
