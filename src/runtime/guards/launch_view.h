#pragma once

#include "protocol/kernel_summary.h"
#include "runtime/cuda/dispatch.h"
#include "runtime/guards/overlap.h"

#include <array>

namespace hone::runtime {

/// One launch, as the guards see it.
class LaunchView {
public:
  LaunchView(PFN_cuPointerGetAttributes_v7000 pointerAttributes, const protocol::KernelSummary &kernel,
             const HoneLaunch &launch, bool first);

  uint64_t read(const protocol::Place &place) const;
  /// Whether the facts of a variant with these extents hold.
  bool satisfies(const protocol::Facts &facts, std::span<const protocol::Extent> extents);

  const protocol::KernelSummary &kernel;
  const HoneLaunch &launch;
  /// It is the kernel's first in this context.
  const bool first;
  const double threads;
  /// A rough count of the instructions of all threads.
  const double work;
  /// Where a variant with data is to report that its tables have changed.
  uint64_t missFlag = 0;
  /// The last that the driver was asked about for a table. Neighbouring pieces mostly share one.
  Allocation lastAllocation{};

private:
  std::span<const uint64_t> readSlots(std::span<const protocol::Slot> slots);
  std::array<uint64_t, protocol::maxSlots> storage_;

public:
  /// One for each slot.
  const std::span<const uint64_t> values;
  Overlap overlap;
};

} // namespace hone::runtime
