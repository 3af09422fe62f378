#pragma once

#include "gpu/assembler.h"
#include "gpu/device_limits.h"
#include "protocol/explanation.h"

namespace hone::cli {

/// The launch that `hone explain` assumes.
struct AssumedLaunch {
  /// The device's own, which `limits` may only stand in for.
  unsigned arch;
  const gpu::DeviceLimits &limits;
  unsigned threads;
  uint64_t dynamicSharedBytes;
};

/// All that `hone explain` prints about one kernel. It runs hone-jit to see what can be split.
std::string accountFor(const protocol::ModuleExplanation &module, const protocol::KernelExplanation &kernel,
                       const gpu::KernelResources &resources, const AssumedLaunch &launch);

} // namespace hone::cli
