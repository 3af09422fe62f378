#include "runtime/variants/kernel_backend.h"

#include "cache/variant_entries.h"
#include "protocol/naming.h"
#include "runtime/plans/loaded_plan.h"

namespace hone::runtime {
namespace {

constexpr std::string_view tunedPurpose = "tuned";

VariantKind kindOf(const protocol::Assumptions &assumed) {
  return assumed.tables.empty() ? VariantKind::ByFacts : VariantKind::WithData;
}

template <class Entry>
void preloadEntries(Loader &loader, const cache::Cache &cache, const std::string &key) {
  constexpr size_t entriesPerKernel = 8;
  for (Entry &entry : cache::recent<Entry>(cache, key, entriesPerKernel))
    for (protocol::Form &form : entry.forms)
      for (protocol::PlannedKernel &kernel : form.plan.kernels)
        loader.preload({std::move(kernel.entryName), std::move(kernel.fatbin)});
}

} // namespace

KernelBackend::KernelBackend(const ContextResources &context, CUfunction genericFunction,
                             protocol::KernelSummary kernel, std::string_view image)
    : context(context), summary(std::move(kernel)), generic(context.driver, genericFunction, summary),
      backend{context.policy, protocol::identifyEntry(summary.name).name, *this, *this, *this, context.clock},
      image_(image),
      kernelKey_(context.queue.kernelKey(summary, generic.deviceArch(), context.policy.recipe())) {}

std::optional<std::string> KernelBackend::keyFor(VariantKind kind, std::string_view purpose) const {
  if (kind == VariantKind::ByFacts && purpose.empty())
    return kernelKey_;
  if (kind == VariantKind::WithData && context.policy.data != DataPolicy::Cached)
    return std::nullopt;
  return protocol::digestOf(
      fmt::format("{} {} {}", kernelKey_, kind == VariantKind::WithData ? "data" : "facts", purpose));
}

/// Devices of one architecture may share a cache, and differ in their size.
std::string KernelBackend::clockName() const {
  return fmt::format("{} on {} multiprocessors", context.clock.name(), generic.multiprocessors());
}

std::shared_ptr<CompileResult> KernelBackend::compile(protocol::Round round, protocol::Assumptions assumed,
                                                      const LaunchView &view) {
  const bool tunes = round == protocol::Round::Tuning;
  log("{}: {} for {}{}", backend.name, tunes ? "tuning the variant" : "compiling",
      assumed.tables.empty() ? "" : "its data and ", protocol::describeFacts(summary.slots, assumed.facts));
  const auto &[grid, block, sharedBytes, stream, attributes, attributeCount] = view.launch.config;
  std::optional<std::string> key = keyFor(kindOf(assumed), tunes ? tunedPurpose : "");
  return context.queue.submit({.kernel = summary,
                               .assumed = std::move(assumed),
                               .deviceArch = generic.deviceArch(),
                               .multiprocessors = generic.multiprocessors(),
                               .image = std::string(image_),
                               .launch = {{grid.x, grid.y, grid.z},
                                          {block.x, block.y, block.z},
                                          sharedBytes,
                                          {view.values.begin(), view.values.end()}},
                               .round = round,
                               .recipe = std::string(context.policy.recipe())},
                              std::move(key));
}

std::optional<protocol::Variant> KernelBackend::findVariant(const protocol::Facts &facts) {
  return cache::find<protocol::Variant>(cache(), kernelKey_, {facts});
}

std::vector<protocol::Variant> KernelBackend::recentVariants(VariantKind kind) {
  constexpr size_t mostToRead = 16;
  const std::optional<std::string> key = keyFor(kind);
  return key ? cache::recent<protocol::Variant>(cache(), *key, mostToRead) : std::vector<protocol::Variant>();
}

void KernelBackend::noteUse(const protocol::Assumptions &assumed) {
  if (const auto key = keyFor(kindOf(assumed)))
    cache().touch(*key, cache::nameOf<protocol::Variant>(assumed));
}

void KernelBackend::removeVariant(const protocol::Assumptions &assumed) {
  if (const auto key = keyFor(kindOf(assumed)))
    cache().remove(*key, cache::nameOf<protocol::Variant>(assumed));
  if (const auto key = keyFor(kindOf(assumed), tunedPurpose))
    cache().remove(*key, cache::nameOf<protocol::TunedForms>(assumed));
}

std::optional<protocol::TunedForms> KernelBackend::findTunedForms(const protocol::Assumptions &assumed) {
  const auto key = keyFor(kindOf(assumed), tunedPurpose);
  return key ? cache::find<protocol::TunedForms>(cache(), *key, assumed) : std::nullopt;
}

std::optional<protocol::Verdict> KernelBackend::findVerdict(const protocol::Assumptions &assumed) {
  const auto key = keyFor(kindOf(assumed), clockName());
  return key ? cache::find<protocol::Verdict>(cache(), *key, assumed) : std::nullopt;
}

void KernelBackend::store(protocol::Verdict verdict) {
  verdict.clock = clockName();
  try {
    if (const auto key = keyFor(kindOf(verdict.assumed), verdict.clock))
      cache::store(cache(), *key, verdict);
  } catch (const Error &error) {
    log("{}: not cached: {}", backend.name, error.what());
  }
}

std::unique_ptr<DevicePlan> KernelBackend::prepare(protocol::LaunchPlan plan) {
  return std::make_unique<LoadedPlan>(generic, context.loader, context.activity, std::move(plan));
}

/// Streams can share a hardware queue, where an event behind this kernel would hold up one that it waits for.
bool KernelBackend::mayBeTimed() const { return !summary.mayWait || !context.activity.hasSeveralStreams(); }

void preloadCachedKernels(Loader &loader, const cache::Cache &cache) {
  constexpr size_t maxModules = 512;
  for (const std::string &key : cache.keysOfProgram()) {
    if (loader.preloadedCount() >= maxModules)
      return;
    preloadEntries<protocol::Variant>(loader, cache, key);
    preloadEntries<protocol::TunedForms>(loader, cache, key);
  }
}

} // namespace hone::runtime
