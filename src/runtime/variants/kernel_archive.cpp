#include "runtime/variants/kernel_archive.h"

#include "cache/variant_entries.h"
#include "protocol/naming.h"

namespace hone::runtime {
namespace {

using protocol::Round;

constexpr size_t mostToRead = 16;

template <class Entry>
std::vector<const Entry *> entriesFor(const std::vector<Entry> &shipped,
                                      const protocol::KernelSummary &kernel, unsigned deviceArch) {
  std::vector<const Entry *> own;
  const std::string prefix = protocol::variantEntryName(kernel.name, "");
  for (const Entry &entry : shipped)
    if (entry.label.deviceArch == deviceArch && entry.label.imageDigest == kernel.imageDigest &&
        entry.label.entryName.starts_with(prefix))
      own.push_back(&entry);
  return own;
}

} // namespace

KernelArchive::KernelArchive(const ContextResources &context, const protocol::KernelSummary &kernel,
                             unsigned deviceArch, unsigned multiprocessors)
    : keys{context.process.queue.kernelKey(kernel, deviceArch, context.process.policy.recipe()),
           context.process.policy.data},
      cache_(context.process.queue.cache()),
      clock_(fmt::format("{} on {} multiprocessors", context.clock.name(), multiprocessors)),
      // What has passed its check on a sample of its blocks has passed none.
      device_(context.deviceName + (context.device.driver.skipsBlocks ? ", sampled" : "")),
      shippedVariants_(entriesFor(context.process.shipment.variants, kernel, deviceArch)),
      shippedVerdicts_(entriesFor(context.process.shipment.verdicts, kernel, deviceArch)) {}

const protocol::Variant *KernelArchive::findShipped(const protocol::Assumptions &assumed) const {
  const auto found = std::ranges::find(shippedVariants_, assumed, &protocol::Variant::assumed);
  return found == shippedVariants_.end() ? nullptr : *found;
}

std::optional<protocol::Variant> KernelArchive::findVariant(const protocol::Facts &facts) {
  const protocol::Variant *shipped = findShipped({facts});
  return shipped ? *shipped : cache::find<protocol::Variant>(cache_, keys.kernel, {facts});
}

std::vector<protocol::Variant> KernelArchive::recentVariants(VariantKind kind) {
  std::vector<protocol::Variant> variants;
  for (const protocol::Variant *shipped : shippedVariants_)
    if (kindOf(shipped->assumed) == kind)
      variants.push_back(*shipped);
  if (const std::optional<std::string> key = keys.of(kind))
    std::ranges::move(cache::recent<protocol::Variant>(cache_, *key, mostToRead),
                      std::back_inserter(variants));
  return variants;
}

void KernelArchive::noteUse(const protocol::Assumptions &assumed) {
  if (const auto key = keys.of(kindOf(assumed)))
    cache_.touch(*key, cache::nameOf<protocol::Variant>(assumed));
}

void KernelArchive::removeVariant(const protocol::Assumptions &assumed) {
  if (const auto key = keys.of(kindOf(assumed)))
    cache_.remove(*key, cache::nameOf<protocol::Variant>(assumed));
  if (const auto key = keys.of(kindOf(assumed), Round::Tuning))
    cache_.remove(*key, cache::nameOf<protocol::TunedForms>(assumed));
}

void KernelArchive::removeAllVariants() const {
  for (const VariantKind kind : {VariantKind::ByFacts, VariantKind::WithData})
    for (const Round round : {Round::First, Round::Tuning})
      if (const auto key = CacheKeys{keys.kernel}.of(kind, round))
        for (const std::string &name :
             cache_.names(*key, round == Round::First ? protocol::Variant::kind : protocol::TunedForms::kind))
          cache_.remove(*key, name);
}

std::optional<protocol::TunedForms> KernelArchive::findTunedForms(const protocol::Assumptions &assumed) {
  // A shipped variant has all the forms that it is to have.
  if (findShipped(assumed))
    return protocol::TunedForms();
  const auto key = keys.of(kindOf(assumed), Round::Tuning);
  return key ? cache::find<protocol::TunedForms>(cache_, *key, assumed) : std::nullopt;
}

/// A shipped variant's code may be from another hone-jit than the cache's.
std::optional<std::string> KernelArchive::verdictKey(const protocol::Assumptions &assumed) const {
  const protocol::Variant *shipped = findShipped(assumed);
  return keys.of(kindOf(assumed), fmt::format("{} of {} {}", clock_, device_,
                                              shipped ? protocol::digestOf(protocol::encode(*shipped)) : ""));
}

std::optional<protocol::Verdict> KernelArchive::findVerdict(const protocol::Assumptions &assumed) {
  if (const auto key = verdictKey(assumed))
    if (std::optional<protocol::Verdict> own = cache::find<protocol::Verdict>(cache_, *key, assumed))
      return own;
  std::optional<protocol::Verdict> best;
  const auto likeness = [&](const protocol::Verdict &verdict) {
    return std::pair(verdict.clock == clock_, verdict.device == device_);
  };
  for (const protocol::Verdict *shipped : shippedVerdicts_)
    if (shipped->assumed == assumed && (!best || likeness(*shipped) > likeness(*best)))
      best = *shipped;
  if (best && best->device != device_)
    best->proven.clear();
  return best;
}

void KernelArchive::store(protocol::Verdict verdict) {
  verdict.clock = clock_;
  verdict.device = device_;
  try {
    if (const auto key = verdictKey(verdict.assumed))
      cache::store(cache_, *key, verdict);
  } catch (const Error &error) {
    log("{}: not cached: {}", protocol::shortNameOf(verdict.label.entryName), error.what());
  }
}

void preloadForms(Loader &loader, std::span<const protocol::Form> forms) {
  constexpr size_t maxModules = 1024;
  for (const protocol::Form &form : forms)
    for (const protocol::PlannedKernel &kernel : form.plan.kernels)
      if (loader.preloadedCount() < maxModules)
        loader.preload({kernel.entryName, kernel.fatbin});
}

void preloadArchive(ContextResources &context, unsigned deviceArch) {
  const cache::Cache &cache = context.process.queue.cache();
  const auto preload = [&](const auto &entries) {
    for (const auto &entry : entries)
      if (entry.label.deviceArch == deviceArch)
        preloadForms(context.device.loader, entry.forms);
  };
  preload(context.process.shipment.variants);
  for (const std::string &key : cache.keysOfProgram()) {
    preload(cache::recent<protocol::Variant>(cache, key, mostToRead));
    preload(cache::recent<protocol::TunedForms>(cache, key, mostToRead));
  }
  if (context.device.loader.preloadedCount() != 0 && !context.process.policy.isWatched &&
      context.process.policy.checks != Checks::Never)
    context.comparer.load();
}

} // namespace hone::runtime
