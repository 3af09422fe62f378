#pragma once

#include "gpu/devices.h"
#include "gpu/occupancy.h"
#include "model/paper_metrics.h"
#include "model/workload.h"

#include <array>

namespace hone::model {

/// For starting and ending a kernel.
constexpr double launchNanoseconds = 2000;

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

/// The nanoseconds that each part of a GPU would need by itself.
struct Demands {
  enum Part { Schedulers, SinglePrecision, DoublePrecision, Special, Logic, L1, L2, Dram, Latency, Count };

  std::array<double, Count> of{};

  /// The largest of the schedulers' and the arithmetic units', which count the same instructions.
  double issue() const;
};

/// At least one block must fit.
Demands demandsOf(const gpu::Device &device, const Profile &profile);

/// The modelled time. The other demands overlap with the largest well, but not perfectly, so it tells apart
/// rivals that have the same bottleneck.
double predictNanoseconds(const Demands &demands);

PaperMetrics paperMetrics(const gpu::Device &device, const Profile &profile);

} // namespace hone::model
