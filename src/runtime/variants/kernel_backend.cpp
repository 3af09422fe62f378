#include "runtime/variants/kernel_backend.h"

#include "protocol/naming.h"
#include "runtime/plans/loaded_plan.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::runtime {

KernelBackend::KernelBackend(ContextResources &context, CUfunction genericFunction,
                             protocol::KernelSummary kernel, std::string_view image)
    : context(context), summary(std::move(kernel)), generic(context.device.driver, genericFunction, summary),
      archive(context, summary, generic.deviceArch(), generic.multiprocessors()),
      backend{context.process.policy, protocol::shortNameOf(summary.name), *this, archive, *this,
              context.clock},
      image_(image) {
  cache::Probation &probation = context.process.probation;
  if (probation.takeOrphanedMark(archive.keys.kernel)) {
    retire("an earlier run has died during the first launch of a variant");
    printNote(
        fmt::format("{}: an earlier run has died while Hone was trying a variant, so only the generic kernel "
                    "runs from now on",
                    backend.name));
  }
  if (const std::optional<std::string> reason = probation.whyRetired(archive.keys.kernel))
    fail("{}", *reason);
  hasOtherWriters_ = probation.hasOtherWriters(archive.keys.kernel);
}

void KernelBackend::retire(const std::string &reason) {
  isRetired_ = true;
  noteChange();
  context.process.probation.retire(archive.keys.kernel, reason);
  archive.removeAllVariants();
}

void KernelBackend::noteDifference(const std::string &where, bool isCertain) {
  if (!isCertain) {
    log("{}: {} differs, which another stream may have written; the next check will tell", backend.name,
        where);
    hasOtherWriters_ = true;
    return context.process.probation.noteOtherWriters(archive.keys.kernel);
  }
  context.process.hasFoundDifference = true;
  if (isRetired_)
    return;
  retire("a variant has given another result in " + where);
  printNote(fmt::format("{}: a variant differs from the generic kernel in {}, through a race, an unset value "
                        "or a fault of Hone's. "
                        "The program has got the generic kernel's result, and only that runs from now on",
                        backend.name, where));
}

void KernelBackend::explain(std::string_view what, std::string_view why) {
  if (logEnabled())
    if (const auto [line, isNew] = explained_.insert(fmt::format("{}: {}", what, why)); isNew)
      log("{}: {}", backend.name, *line);
}

protocol::CompileRequest KernelBackend::requestFor(const LaunchView &view) const {
  const auto &[grid, block, sharedBytes, stream, attributes, attributeCount] = view.launch.config;
  return {.kernel = summary,
          .deviceArch = generic.deviceArch(),
          .multiprocessors = generic.multiprocessors(),
          .launch = {{grid.x, grid.y, grid.z},
                     {block.x, block.y, block.z},
                     sharedBytes,
                     {view.values.begin(), view.values.end()}},
          .recipe = std::string(backend.policy.recipe())};
}

std::shared_ptr<CompileResult> KernelBackend::compile(protocol::Round round, protocol::Assumptions assumed,
                                                      const LaunchView &view) {
  log("{}: {} for {}{}", backend.name, round == protocol::Round::Tuning ? "tuning the variant" : "compiling",
      assumed.tables.empty() ? "" : "its data and ", protocol::describeFacts(summary.slots, assumed.facts));
  context.device.features.want();
  CompileQueue::Job job{requestFor(view), archive.keys.of(kindOf(assumed), round)};
  job.request.assumed = std::move(assumed);
  job.request.image = image_;
  job.request.round = round;
  std::shared_ptr<CompileResult> result = context.process.queue.submit(std::move(job));
  // The next safe point may come before the kernel's next launch.
  if (backend.policy.loadsOnlyAtSafePoints)
    context.device.loader.expect([result] { return result->done.load(); },
                                 [result, &context = context] {
                                   if (!result->variant)
                                     return;
                                   preloadForms(context.device.loader, result->variant->forms);
                                   if (context.process.policy.checks != Checks::Never)
                                     context.comparer.load();
                                 });
  return result;
}

protocol::Wish KernelBackend::wishFor(LaunchView &view) {
  for (size_t slot = 0; slot < summary.slots.size(); ++slot)
    if (summary.slots[slot].access != protocol::Slot::Access::None && view.values[slot] != 0)
      view.memory.find(view.values[slot]);
  return {.request = requestFor(view), .allocations = view.memory.known(), .isInGraph = view.isInGraph};
}

std::unique_ptr<DevicePlan> KernelBackend::prepare(protocol::LaunchPlan plan) {
  context.device.features.want();
  return std::make_unique<LoadedPlan>(generic, summary, context.device, std::move(plan));
}

/// Streams can share a hardware queue, where an event behind this kernel would hold up one that it waits for.
bool KernelBackend::mayBeTimed() const {
  return (!summary.mayWait || !context.device.activity.hasSeveralStreams()) &&
         context.device.features.has(Feature::Contests);
}

std::unique_ptr<Check> KernelBackend::prepareCheck(const protocol::Variant &variant, LaunchView &view,
                                                   bool aside) {
  const Checker checker{generic, context.device, context.comparer, *this};
  try {
    return checker.shadow(variant, view, aside, backend.policy.checks == Checks::Always || hasOtherWriters_);
  } catch (const Error &error) {
    explain("not compared with the generic kernel", error.what());
    // As for timing, and a second stream may yet come.
    return aside ? nullptr : checker.watch(!summary.mayWait);
  }
}

bool KernelBackend::await(const std::function<bool()> &isDone) {
  Pacer &pacer = context.device.pacer;
  // `verify` waits only so that checks do not pile up, and gets the last results at exit.
  return backend.policy.tunesAtOnce                ? pacer.insist(longestCheck, isDone)
         : backend.policy.checks == Checks::Always ? pacer.insist(std::chrono::seconds(1), isDone)
                                                   : pacer.hold(isDone);
}

} // namespace hone::runtime
