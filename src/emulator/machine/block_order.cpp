#include "emulator/machine/block_order.h"

#include "support/arithmetic.h"

namespace hone::emulator {

/// A prime, so that the runs start in different columns of a grid. They take turns in steps that put the
/// first few far apart.
constexpr uint64_t sampledRuns = 7, step = 3, stepBack = 5, positionOfEnds = 28;
static_assert(step * stepBack % sampledRuns == 1);

BlockOrder::BlockOrder(const Launch &launch) : size_(volumeOf(launch.gridInClusters())) {
  if (!launch.sampling || launch.kernel.mayWaitForBlocks || launch.gridWorkspace != 0 || size_ < sampledRuns)
    return;
  const auto [x, y, z] = launch.gridInClusters();
  runs_ = sampledRuns;
  start_ = (uint64_t{z / 2} * y + y / 2) * x + x / 2;
  // The first and the last cluster are often unlike the rest. They come once the sample is large enough not
  // to be swayed by that.
  const uint64_t length = size_ / runs_;
  for (uint64_t early = positionOfEnds; const uint64_t end : {uint64_t{0}, size_ - 1}) {
    const uint64_t offset = (end + size_ - start_) % size_;
    const uint64_t position =
        offset < length * runs_ ? offset % length * runs_ + offset / length * stepBack % runs_ : offset;
    if (position > positionOfEnds + 1)
      swaps_.emplace_back(early++, position);
  }
}

uint64_t BlockOrder::operator[](uint64_t position) const {
  for (const auto &[early, late] : swaps_)
    if (position == early || position == late)
      return inRuns(early + late - position);
  return inRuns(position);
}

uint64_t BlockOrder::inRuns(uint64_t position) const {
  const uint64_t length = size_ / runs_;
  const uint64_t offset =
      position < length * runs_ ? position * step % runs_ * length + position / runs_ : position;
  return (start_ + offset) % size_;
}

uint64_t BlockOrder::runAfter(uint64_t count) const { return divideRoundingUp(count, runs_); }

} // namespace hone::emulator
