#pragma once

#include <span>
#include <vector>

namespace hone::model {

/// A launch as "Program optimization space pruning for a multithreaded GPU" (CGO 2008) sees it.
struct PaperInputs {
  /// That one thread executes.
  double instructions = 0;
  /// A thread's stretches between barriers and groups of long-latency loads.
  double regions = 1;
  double threads = 0;
  unsigned warpsPerBlock = 0;
  unsigned residentBlocks = 0;
};

/// More is better in both. They hold only where memory bandwidth is not the limit.
struct PaperMetrics {
  double efficiency = 0;
  double utilization = 0;
};

PaperMetrics paperMetrics(const PaperInputs &inputs);

/// The indices, in order, of the points that no other beats in one metric and matches in the other.
std::vector<size_t> paretoFront(std::span<const PaperMetrics> points);

} // namespace hone::model
