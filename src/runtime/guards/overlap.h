#pragma once

#include "protocol/facts.h"
#include "runtime/cuda/allocation.h"

#include <array>
#include <optional>
#include <span>

namespace hone::runtime {

/// The overlap of one launch's pointers. Nothing is kept from one launch to the next: an address may be
/// freed and handed out again behind any API.
class Overlap {
public:
  Overlap(PFN_cuPointerGetAttributes_v7000 pointerAttributes, std::span<const protocol::Slot> slots,
          std::span<const uint64_t> values);

  /// Sets each fact's group, to the finest grouping that can be proved for a kernel with these extents.
  /// Without extents it is a guess, which the first variant's extents will confirm or correct.
  void group(std::span<const protocol::Extent> extents, std::span<protocol::Fact> facts);

  /// Whether pointers in different groups are apart.
  bool respects(std::span<const protocol::Extent> extents, std::span<const protocol::Fact> facts);

  /// Whether no pointer is used to write `bytes`, which lie in a plain allocation or a variable. It goes by
  /// the last extents given.
  bool spares(AddressRange bytes);

private:
  struct Pointer {
    size_t slot;
    uint64_t address;
    /// Empty if nothing is reached through it.
    AddressRange reach;
    /// What the first step of each walk reaches.
    AddressRange firstSteps;
    /// Once asked for; empty unless the pointer is in a plain allocation.
    std::optional<AddressRange> allocation;
  };

  /// Visits the pairs that matter: those in which one is written.
  template <class Visit> void forEachPair(Visit visit);
  void measure(std::span<const protocol::Extent> extents);
  AddressRange allocationOf(Pointer &pointer) const;
  AddressRange confinedReach(Pointer &pointer) const;
  bool mayOverlap(Pointer &first, Pointer &second) const;

  PFN_cuPointerGetAttributes_v7000 pointerAttributes_;
  /// The written ones come first.
  std::array<Pointer, protocol::maxSlots> pointers_;
  size_t writers_ = 0;
  size_t count_ = 0;
};

} // namespace hone::runtime
