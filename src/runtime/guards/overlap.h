#pragma once

#include "runtime/guards/reach.h"

namespace hone::runtime {

/// The overlap of one launch's pointers.
class Overlap {
public:
  /// Unless `confinesWalks`, no conclusion rests on where an allocation ends.
  Overlap(MemoryMap &memory, SlotValues launch, bool confinesWalks = true);

  /// Sets each fact's group, to the finest grouping that can be proved for a kernel with these extents.
  /// Without extents it is a guess, which the first variant's extents will confirm or correct.
  void group(std::span<const protocol::Extent> extents, std::span<protocol::Fact> facts);

  /// Whether pointers in different groups are apart.
  bool respects(std::span<const protocol::Extent> extents, std::span<const protocol::Fact> facts);

  /// Whether no pointer is used to write `bytes`, which lie in a plain allocation or a variable. It goes by
  /// the last extents given.
  bool spares(AddressRange bytes);

  /// How many of the `most` bytes from a pointer, which lie in a plain allocation, come before the first that
  /// another pointer reaches. It goes by the last extents given.
  uint64_t bytesApart(const protocol::Place &place, uint64_t most);

private:
  struct Pointer {
    size_t slot;
    Reach reach;
  };

  /// Visits the pairs that matter: those in which one is written.
  template <class Visit> void forEachPair(Visit visit);
  void measure(std::span<const protocol::Extent> extents);
  /// What the pointer reaches of `bytes`.
  AddressRange partReached(const Pointer &pointer, AddressRange bytes);
  bool meets(const Reach &first, const Reach &second);
  bool mayOverlap(const Reach &first, const Reach &second);

  MemoryMap &memory_;
  const SlotValues launch_;
  const bool confinesWalks_;
  /// The written ones come first.
  std::vector<Pointer> pointers_;
  size_t writers_ = 0;
};

} // namespace hone::runtime
