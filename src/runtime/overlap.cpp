#include "runtime/overlap.h"

#include <algorithm>

namespace hone {
namespace {

uint64_t displace(uint64_t address, int64_t offset) {
  uint64_t result = 0;
  return !__builtin_add_overflow(address, offset, &result) ? result : offset < 0 ? 0 : UINT64_MAX;
}

} // namespace

Overlap::Overlap(PFN_cuPointerGetAttributes_v7000 pointerAttributes, std::span<const Slot> slots,
                 std::span<const uint64_t> values)
    : pointerAttributes_(pointerAttributes), slots_(slots), values_(values) {}

/// Visits the pairs that matter: those in which one is written.
template <class Visit> void Overlap::forEachPair(Visit visit) const {
  for (size_t writer = 0; writer < slots_.size(); ++writer)
    if (slots_[writer].access == Slot::Access::Write)
      for (size_t other = 0; other < slots_.size(); ++other)
        if (slots_[other].access == Slot::Access::Read ||
            (slots_[other].access == Slot::Access::Write && other > writer))
          visit(writer, other);
}

Overlap::Range Overlap::allocation(size_t slot) {
  if (asked_ >> slot & 1)
    return allocations_[slot];
  asked_ |= uint64_t{1} << slot;
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned fromMalloc = 0;
  unsigned managed = 0;
  CUmemoryPool pool = nullptr;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                     CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                     CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  void *answers[] = {&start, &size, &fromMalloc, &managed, &pool};
  // One array may span several ranges that the program mapped or registered itself.
  const bool plain =
      pointerAttributes_(std::size(questions), questions, answers, values_[slot]) == CUDA_SUCCESS &&
      (fromMalloc || managed || pool);
  return allocations_[slot] = plain ? Range{start, start + size} : Range{0, 0};
}

bool Overlap::mayOverlap(size_t first, size_t second, std::span<const Extent> extents) {
  if (extents.empty())
    return values_[first] == values_[second] && values_[first] != 0;
  const auto reach = [&](size_t slot) {
    return Range{displace(values_[slot], extents[slot].begin), displace(values_[slot], extents[slot].end)};
  };
  if (extents[first].empty() || extents[second].empty() || !reach(first).meets(reach(second)))
    return false;

  const auto staysHome = [&](size_t slot, size_t neighbour) {
    // The start of one allocation may be the end pointer of the one before it.
    const bool mayWalkBack = extents[slot].begin < 0 && values_[slot] == allocation(neighbour).end;
    return allocation(slot).meets(reach(slot)) && !mayWalkBack;
  };
  return !staysHome(first, second) || !staysHome(second, first) ||
         allocation(first).meets(allocation(second));
}

void Overlap::group(std::span<const Extent> extents, std::span<Fact> facts) {
  for (size_t slot = 0; slot < facts.size(); ++slot)
    facts[slot].group = slot;
  forEachPair([&](size_t first, size_t second) {
    const auto [kept, merged] = std::minmax({facts[first].group, facts[second].group});
    if (kept != merged && mayOverlap(first, second, extents))
      for (Fact &fact : facts)
        if (fact.group == merged)
          fact.group = kept;
  });
}

bool Overlap::respects(std::span<const Extent> extents, std::span<const Fact> facts) {
  bool apart = true;
  forEachPair([&](size_t first, size_t second) {
    apart = apart && (facts[first].group == facts[second].group || !mayOverlap(first, second, extents));
  });
  return apart;
}

} // namespace hone
