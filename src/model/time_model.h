#pragma once

#include "gpu/devices.h"
#include "model/workload.h"

#include <array>

namespace hone::model {

/// For starting and ending a kernel.
constexpr double launchNanoseconds = 2000;

/// The nanoseconds that each part of a GPU would need by itself.
struct Demands {
  enum Part { Schedulers, SinglePrecision, DoublePrecision, Special, Logic, L1, L2, Dram, Latency, Count };

  std::array<double, Count> of{};

  /// The largest of the schedulers' and the arithmetic units', which count the same instructions.
  double issue() const;
};

/// `residentBlocks` is how many of the grid's `blocks` one multiprocessor holds at once.
Demands demandsOf(const gpu::Device &device, const Workload &work, uint64_t blocks, unsigned residentBlocks);

/// A kernel cannot end sooner than any of these, which are in nanoseconds.
struct TimeBounds {
  /// The schedulers, or the busiest arithmetic unit.
  double issue = 0;
  /// The busiest of the L1 cache, the L2 cache and DRAM.
  double memory = 0;
  /// The blocks' own delays, as far as occupancy cannot overlap them.
  double latency = 0;

  /// The largest, and the launch.
  double modelled() const;
};

TimeBounds boundTime(const gpu::Device &device, const Workload &work, uint64_t blocks,
                     unsigned residentBlocks);

} // namespace hone::model
