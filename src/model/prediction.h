#pragma once

#include "gpu/occupancy.h"
#include "model/paper_metrics.h"
#include "model/time_model.h"

namespace hone::model {

/// What is known of a launch that has not been timed.
struct Profile {
  Workload work;
  uint64_t blocks = 1;
  unsigned threads = 1;
  uint64_t sharedBytes = 0;
  /// From ptxas. Until it has run they are 0, which gives the shortest time that it could leave.
  unsigned registers = 0;
  unsigned spillBytes = 0;

  unsigned residentBlocksOn(const gpu::Device &device) const {
    return gpu::residentBlocks(device.architecture, {threads, registers, sharedBytes});
  }
};

/// The time model's, with what ptxas and the block's shape add. At least one block must fit.
Demands demandsOf(const gpu::Device &device, const Profile &profile);

/// Unlike the time model's bound, it tells apart rivals that have the same bottleneck: the other demands
/// overlap with that well, but not perfectly.
double predictNanoseconds(const Demands &demands);

PaperMetrics paperMetrics(const gpu::Device &device, const Profile &profile);

} // namespace hone::model
