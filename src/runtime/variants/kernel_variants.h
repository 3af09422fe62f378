#pragma once

#include "runtime/variants/data_selector.h"
#include "runtime/variants/fact_selector.h"
#include "runtime/variants/kernel_backend.h"

namespace hone::runtime {

/// Chooses what runs for each launch of one kernel in one context.
class KernelVariants {
public:
  /// Throws an Error that says why the kernel stays generic.
  KernelVariants(const ContextResources &context, CUfunction generic, protocol::KernelSummary summary,
                 std::string_view image);

  /// The guard of what it returns has been checked.
  Dispatch choose(const HoneLaunch &launch);
  const DeviceKernel &generic() const { return kernel_.generic; }

private:
  KernelBackend kernel_;
  VariantStore store_;
  FactSelector byFacts_;
  std::optional<DataSelector> byData_;
  /// Whether a variant is of use without its data.
  const bool factsSuffice_;
  bool launched_ = false;
};

} // namespace hone::runtime
