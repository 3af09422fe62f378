#pragma once

#include "runtime/variants/data_selector.h"
#include "runtime/variants/fact_selector.h"
#include "runtime/variants/kernel_backend.h"

namespace hone::runtime {

/// A dispatch whose guard has been checked, and what a launch with the same slots needs in order to repeat
/// it.
struct Choice {
  Dispatch dispatch;
  /// How often at most.
  unsigned repeats = LaunchView::maxRepeats;
  /// They must be as they were.
  std::vector<Allocation> reliances{};
  /// If there is one, it must not have been raised.
  volatile uint32_t *missFlag = nullptr;
};

/// Chooses what runs for each launch of one kernel in one context.
class KernelVariants {
public:
  /// Throws an Error that says why the kernel stays generic.
  KernelVariants(ContextResources &context, CUfunction generic, protocol::KernelSummary summary,
                 std::string_view image);

  const protocol::KernelSummary &summary() const { return kernel_.summary; }
  const std::string &name() const { return kernel_.backend.name; }
  DeviceKernel &generic() { return kernel_.generic; }

  /// `launches` counts this one and those that have repeated its dispatch.
  Choice choose(const HoneLaunch &launch, uint64_t launches, bool isInGraph = false);
  /// Whether the generic kernel has beaten all its variants, so that a launch's pointers hardly matter.
  bool hasLost();

  /// For each launch of a variant. It needs no lock.
  void noteVariantLaunch(const Activity &activity) {
    suspectUntil_.store(activity.deviceWaits() + 1, std::memory_order_relaxed);
  }
  /// After a fault of the device: retires it if a variant may have been running. Returns whether it has.
  bool takeBlame();

  /// Takes the results of checks and trials. Returns whether any is still under way.
  bool settle() { return store_.settle(); }
  /// Leaves what is not done to the next run.
  void save(std::vector<protocol::Wish> &wishes);

private:
  KernelBackend kernel_;
  VariantStore store_;
  FactSelector byFacts_;
  std::optional<DataSelector> byData_;
  bool hasLaunched_ = false;
  /// A graph may run it at any time.
  bool hasVariantInGraph_ = false;
  /// The wait for the device that its last variant has ended by.
  std::atomic<uint64_t> suspectUntil_ = 0;
};

} // namespace hone::runtime
