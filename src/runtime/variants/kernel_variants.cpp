#include "runtime/variants/kernel_variants.h"

#include "support/error.h"

namespace hone::runtime {

KernelVariants::KernelVariants(const ContextResources &context, CUfunction generic,
                               protocol::KernelSummary summary, std::string_view image)
    : kernel_(context, generic, std::move(summary), image), store_(kernel_.backend),
      byFacts_(store_, kernel_.summary.slots),
      factsSuffice_(!context.policy.avoidsLikelyLosses || !kernel_.summary.readsConstantsInLoop) {
  if (!kernel_.summary.tables.empty() && context.policy.data != DataPolicy::Off)
    byData_.emplace(store_, kernel_.generic, context.hostBuffer, kernel_.summary.tables);
  else if (!factsSuffice_)
    fail("a variant would lose the constant bank, which it reads in a loop");
}

Dispatch KernelVariants::choose(const HoneLaunch &launch) {
  if (!kernel_.generic.accepts(launch))
    return {};
  LaunchView view(kernel_.context.driver.pointerGetAttributes, kernel_.summary, launch,
                  !std::exchange(launched_, true));
  if (view.first && kernel_.context.policy.guesses && factsSuffice_)
    byFacts_.adoptCached(view);
  store_.collect();
  byFacts_.observe(view);
  if (byData_)
    if (const Dispatch dispatch = byData_->choose(view, byFacts_.wanted(view)); dispatch.isOurs())
      return dispatch;
  return factsSuffice_ ? byFacts_.choose(view) : Dispatch();
}

} // namespace hone::runtime
