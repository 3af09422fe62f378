#pragma once

#include "gpu/architectures.h"
#include "gpu/cubin_reader.h"
#include "protocol/explanation.h"

namespace hone::cli {

/// The launch that `hone explain` assumes.
struct AssumedLaunch {
  const gpu::Architecture &architecture;
  /// What to call the GPU: "the H100", or "sm_87" where no product is known.
  std::string gpuName;
  unsigned threads;
  uint64_t dynamicSharedBytes;
  unsigned multiprocessors;
};

/// All that `hone explain` prints about one kernel. It runs hone-jit to see what can be split.
std::string accountFor(const protocol::ModuleExplanation &module, const protocol::KernelExplanation &kernel,
                       const gpu::KernelResources &resources, const AssumedLaunch &launch);

} // namespace hone::cli
