#pragma once

#include "protocol/kernel_summary.h"
#include "runtime/cuda/dispatch.h"
#include "runtime/guards/overlap.h"

#include <array>

namespace hone::runtime {

/// Raw bits, with zeros above them.
uint64_t readPlace(const HoneLaunch &launch, const protocol::Place &place);

/// Where a launch stands among those of its kernel.
struct Occasion {
  /// It is the kernel's first in this context.
  bool isFirst = false;
  /// It is a graph's node, which will run any number of times, and not now.
  bool isInGraph = false;
  /// The launches that it counts for. All but itself have been made without being looked at.
  uint64_t launches = 1;
};

/// One launch, as the guards see it.
class LaunchView : public Occasion {
public:
  static constexpr unsigned maxRepeats = 255;

  LaunchView(MemoryMap memory, const protocol::KernelSummary &kernel, const HoneLaunch &launch,
             Occasion occasion);
  LaunchView(const LaunchView &) = delete;

  uint64_t read(const protocol::Place &place);
  /// Whether the facts of a variant with these extents hold.
  bool satisfies(const protocol::Facts &facts, std::span<const protocol::Extent> extents);
  void limitRepeats(uint64_t most) { repeats = std::min<uint64_t>(repeats, most); }

  const protocol::KernelSummary &kernel;
  const HoneLaunch &launch;
  const double threads;
  /// A rough count of the instructions of all threads.
  const double work;
  MemoryMap memory;
  /// Where a variant with data is to report that its tables have changed.
  volatile uint32_t *missFlag = nullptr;

  /// How many further launches with the same slots may get the same dispatch without being looked at.
  unsigned repeats = maxRepeats;
  /// For the log, if the generic kernel runs.
  std::string_view whyGeneric;

private:
  std::span<const uint64_t> readSlots(std::span<const protocol::Slot> slots);
  std::array<uint64_t, protocol::maxSlots> storage_;

public:
  /// One for each slot.
  const std::span<const uint64_t> values;
  Overlap overlap;
};

} // namespace hone::runtime
