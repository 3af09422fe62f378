#include "runtime/variants/kernel_variants.h"

namespace hone::runtime {

KernelVariants::KernelVariants(ContextResources &context, CUfunction generic, protocol::KernelSummary summary,
                               std::string_view image)
    : kernel_(context, generic, std::move(summary), image), store_(kernel_.backend),
      byFacts_(store_, kernel_.summary) {
  if (!kernel_.summary.tables.empty() && context.process.policy.data != DataPolicy::Off)
    byData_.emplace(store_, kernel_.generic, context.device, kernel_.summary.tables);
}

Choice KernelVariants::choose(const HoneLaunch &launch, uint64_t launches, bool isInGraph) {
  DeviceContext &device = kernel_.context.device;
  if (kernel_.isRetired())
    return {};
  if (!kernel_.generic.accepts(launch)) {
    kernel_.explain("runs generic",
                    "CUDA would refuse the launch, or its block is too large for the kernel's registers");
    return {};
  }
  LaunchView view({device.driver, device.features}, kernel_.summary, launch,
                  {!std::exchange(hasLaunched_, true), isInGraph, launches});
  store_.forEach(&VariantLife::collect);
  byFacts_.observe(view);
  Choice choice;
  // No later launch of a graph's node would tell the host that the data has changed.
  if (byData_ && !isInGraph)
    choice.dispatch = byData_->choose(view, byFacts_.wanted(view));
  if (!choice.dispatch.isOurs())
    choice.dispatch = byFacts_.choose(view);

  if (choice.dispatch.kernelCount != 0) {
    hasVariantInGraph_ |= isInGraph;
    choice.missFlag = view.missFlag;
    choice.reliances.assign(view.memory.reliances().begin(), view.memory.reliances().end());
  } else if (!kernel_.isRetired()) {
    kernel_.explain(isInGraph ? "runs generic in a graph" : "runs generic",
                    choice.dispatch.watch     ? "it is being timed against its variant"
                    : view.whyGeneric.empty() ? "no form of its variant suits the launch"
                                              : view.whyGeneric);
  }

  choice.repeats = choice.dispatch.watch || choice.dispatch.isExclusive() ? 0 : view.repeats;
  return choice;
}

bool KernelVariants::hasLost() {
  bool anyHasLost = false, anyHasWon = false;
  store_.forEach(
      [&](const VariantLife &life) { (life.hasLost() ? anyHasLost : anyHasWon) |= life.hasCode(); });
  return kernel_.isRetired() || (anyHasLost && !anyHasWon);
}

bool KernelVariants::takeBlame() {
  if (kernel_.isRetired() ||
      (!hasVariantInGraph_ && suspectUntil_ <= kernel_.context.device.activity.deviceWaits()))
    return false;
  kernel_.retire("the device has faulted after a launch of a variant");
  return true;
}

void KernelVariants::save(std::vector<protocol::Wish> &wishes) {
  kernel_.context.process.probation.endAll(kernel_.archive.keys.kernel);
  if (kernel_.isRetired())
    return;
  store_.forEach(&VariantLife::collect);
  store_.forEach(&VariantLife::save);
  byFacts_.addWishes(wishes);
  if (byData_)
    byData_->addWishes(wishes);
}

} // namespace hone::runtime
