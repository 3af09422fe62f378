#pragma once

#include "gpu/device_limits.h"
#include "model/workload.h"

namespace hone {

/// A kernel cannot end sooner than any of these, which are in nanoseconds.
struct TimeBounds {
  /// The schedulers, or the busiest arithmetic unit.
  double issue = 0;
  /// The busiest of the L1 cache, the L2 cache and DRAM.
  double memory = 0;
  /// The blocks' own delays, as far as occupancy cannot overlap them.
  double latency = 0;

  /// The largest, and the cost of starting and ending a kernel.
  double modelled() const;
};

/// `residentBlocks` is how many of the grid's `blocks` one multiprocessor holds at once.
TimeBounds boundTime(const DeviceLimits &device, const Workload &work, uint64_t blocks,
                     unsigned residentBlocks);

} // namespace hone
