#pragma once

#include "emulator/machine/launch.h"

namespace hone::emulator {

/// The order in which a grid's clusters start. It is that of their index, which algorithms that look back at
/// earlier blocks rely on. But a launch that is sampled goes through several runs of consecutive clusters at
/// once, so that however early it stops, it has seen all parts of the grid, and neighbours that share data.
class BlockOrder {
public:
  explicit BlockOrder(const Launch &launch);

  uint64_t size() const { return size_; }
  uint64_t operator[](uint64_t position) const;
  /// The length of the runs among the first `count`.
  uint64_t runAfter(uint64_t count) const;

private:
  uint64_t inRuns(uint64_t position) const;

  uint64_t size_;
  /// Pairs of positions that change places.
  std::vector<std::pair<uint64_t, uint64_t>> swaps_;
  uint64_t runs_ = 1, start_ = 0;
};

} // namespace hone::emulator
