#include "runtime/life/contenders.h"

#include "protocol/naming.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::runtime {

void Contenders::add(std::span<protocol::Form> forms) {
  for (protocol::Form &form : forms) {
    // Tuning may find the variant's own favourite again.
    const auto known = std::ranges::find(all_, form.recipe, &Contender::recipe);
    favourite_ = form.isFavourite ? known - all_.begin() : favourite_;
    if (known == all_.end())
      all_.push_back({std::move(form.recipe), backend_.device.prepare(std::move(form.plan)),
                      backend_.clock.makeStopwatch()});
  }
}

bool Contenders::load(size_t index) {
  Contender &contender = all_[index];
  try {
    if (!contender.plan || !contender.plan->load())
      return !contender.plan;
    if (index == plainForm && backend_.policy.avoidsLikelyLosses &&
        contender.plan->localBytes() > all_[genericKernel].plan->localBytes())
      fail("it spills more than the generic kernel");
  } catch (const Error &error) {
    log("{}: not using {}: {}", backend_.name,
        index == plainForm ? protocol::identifyEntry(variant_.label.entryName).variant
                           : fmt::format("the form '{}'", contender.recipe),
        error.what());
    contender.plan.reset();
  }
  return true;
}

void Contenders::releaseMemory(size_t index, const LaunchView &view) const {
  if (all_[index].plan)
    all_[index].plan->releaseMemory(view);
}

const Contenders::PendingCheck *Contenders::checkOf(size_t index) const {
  const auto found = std::ranges::find(checks_, index, &PendingCheck::contender);
  return found == checks_.end() ? nullptr : &*found;
}

bool Contenders::needsCheck(size_t index) const {
  const Checks checks = backend_.policy.checks;
  return index != genericKernel && checks != Checks::Never &&
         (checks == Checks::Always || (!hasPassed(index) && !checkOf(index)));
}

void Contenders::collectChecks() {
  std::erase_if(checks_, [&](const PendingCheck &pending) {
    const Check::Result result = pending.check->result();
    Contender &contender = all_[pending.contender];
    contender.failedChecks += result == Check::Result::Failed;
    if (result == Check::Result::Passed && pending.contender != genericKernel &&
        proven_.insert(contender.recipe).second) {
      hasNews_ = true;
      if (pending.check->shadows())
        log("{}: the form '{}' has given the generic kernel's results", backend_.name, contender.recipe);
    }
    return result != Check::Result::Pending;
  });
}

void Contenders::awaitChecks() {
  for (PendingCheck &pending : checks_)
    if (pending.check->shadows() && !std::exchange(pending.wasAwaited, true))
      backend_.device.await([&] { return pending.check->result() != Check::Result::Pending; });
}

bool Contenders::addCheck(size_t index, LaunchView &view, Dispatch &dispatch) {
  view.limitRepeats(0);
  if (backend_.policy.isWatched || !backend_.device.canCheck()) {
    view.whyGeneric = backend_.policy.isWatched
                          ? "its variant has not been checked, and is not under a profiler or debugger"
                          : "the code that checks its variant waits for a safe point";
    return false;
  }
  if (view.isInGraph) {
    // No launch will show whether the node works, so this is its only chance.
    if (!checkOf(index) && !runAside(index, view) && !checkOf(index))
      return true;
    collectChecks();
    view.whyGeneric = "the check of its variant has not ended";
    return !checkOf(index) && hasPassed(index) && !backend_.device.isRetired();
  }
  dispatch.check =
      checks_.emplace_back(index, backend_.device.prepareCheck(variant_, view, /*aside=*/false)).check.get();
  if (dispatch.check->shadows() && backend_.policy.checks == Checks::Once)
    log("{}: runs generic: the form '{}' is being checked against it", backend_.name, all_[index].recipe);
  return true;
}

std::optional<Dispatch> Contenders::dispatch(size_t index, LaunchView &view) {
  if (!load(index)) {
    view.limitRepeats(16);
    return std::nullopt;
  }
  if (constexpr unsigned maxFailedChecks = 3;
      all_[index].failedChecks >= maxFailedChecks && needsCheck(index)) {
    view.whyGeneric = "CUDA refuses the check of its variant";
    return std::nullopt;
  }
  if (const PendingCheck *pending = checkOf(index);
      pending && pending->check->shadows() && backend_.policy.checks == Checks::Once) {
    view.whyGeneric = "the check of its variant has not ended";
    return std::nullopt;
  }
  std::optional<Dispatch> dispatch = all_[index].plan ? all_[index].plan->dispatch(view) : std::nullopt;
  if (dispatch && needsCheck(index) && !addCheck(index, view, *dispatch))
    dispatch.reset();
  return dispatch;
}

bool Contenders::runAside(size_t index, LaunchView &view, Stopwatch *watch) {
  std::optional<Dispatch> dispatch = all_[index].plan ? all_[index].plan->dispatch(view) : std::nullopt;
  std::unique_ptr<Check> check =
      dispatch ? backend_.device.prepareCheck(variant_, view, /*aside=*/true) : nullptr;
  if (!check)
    return false;
  dispatch->watch = watch;
  Check &running = *checks_.emplace_back(index, std::move(check)).check;
  running.run(*dispatch, view.launch);
  awaitChecks();
  return running.result() == Check::Result::Passed;
}

} // namespace hone::runtime
