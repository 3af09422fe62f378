#pragma once

#include "runtime/cuda/device_context.h"
#include "runtime/cuda/device_kernel.h"
#include "runtime/life/backend.h"
#include "runtime/plans/scratch_memory.h"

namespace hone::runtime {

/// A launch plan in one context. It follows the plan's formulas, and knows nothing of the transforms behind
/// them.
class LoadedPlan final : public DevicePlan {
public:
  LoadedPlan(const DeviceKernel &generic, const protocol::KernelSummary &summary, DeviceContext &context,
             protocol::LaunchPlan plan);

  bool load() override;
  void releaseMemory(const LaunchView &view) override;
  std::optional<Dispatch> dispatch(LaunchView &view) override;
  int localBytes() const override;

private:
  struct Kernel {
    LoadedKernel loaded;
    /// It is launched with another shape than the program's.
    bool isReshaped;
    /// The last answer of the driver, which holds for this block and shared memory.
    std::tuple<uint64_t, size_t, uint64_t> resident{};
  };

  bool isLoaded() const { return kernels_.size() == plan_.kernels.size(); }
  bool hasState() const { return usesScratch_ || !plan_.bankVariables.empty(); }
  bool servesStreamOf(const LaunchView &view);
  uint64_t evaluate(const protocol::Formula &formula, LaunchView &view, Kernel *kernel = nullptr,
                    const KernelLaunch *planned = nullptr) const;
  uint64_t scratchBytes(LaunchView &view) const;
  bool keepsMeaningOf(const HoneLaunch &launch) const;
  bool meetsPreconditions(LaunchView &view);
  bool addKernel(size_t index, LaunchView &view, Dispatch &dispatch);
  bool addArguments(LaunchView &view, Dispatch &dispatch);

  const DeviceKernel &generic_;
  const protocol::KernelSummary &summary_;
  DeviceContext &context_;
  protocol::LaunchPlan plan_;
  const bool usesScratch_;
  std::vector<std::shared_ptr<const Loader::Module>> modules_;
  std::vector<Kernel> kernels_;
  ScratchMemory scratch_;
  std::vector<DeviceCopy> copies_;
  /// The id of the one stream that a plan with scratch memory or a constant bank serves.
  std::optional<uint64_t> stream_;
  /// The log has named a precondition that a launch did not meet.
  bool hasExplained_ = false;
};

} // namespace hone::runtime
