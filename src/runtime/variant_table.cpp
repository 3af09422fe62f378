#include "runtime/variant_table.h"

#include "support/error.h"
#include "support/log.h"
#include "variant/naming.h"

#include <algorithm>
#include <cstring>

namespace hone {
namespace {

/// Sets of facts that are counted or have a variant.
constexpr size_t maxEntries = 24;
/// From here on, the remaining variants are kept for facts that have never changed.
constexpr size_t plentifulVariants = 5;
// A compile pays for facts that have come this often, or with this many instructions over all threads.
constexpr uint64_t hotLaunches = 16;
constexpr double hotWork = 1 << 24;
// How many of a kernel's cached variants are looked at, and taken, at its first launch.
constexpr size_t cachedToRead = 16;
constexpr size_t cachedToAdopt = 3;

uint64_t readValue(const Place &place, const HoneLaunchV1 &launch) {
  if (place.source != Place::Source::Parameter) {
    const dim3 &shape = place.source == Place::Source::Block ? launch.config.blockDim : launch.config.gridDim;
    return place.index == 0 ? shape.x : place.index == 1 ? shape.y : shape.z;
  }
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const char *>(launch.arguments[place.index]) + place.offset, place.size);
  return value;
}

bool sameValues(const Facts &left, const Facts &right) {
  return std::ranges::equal(
      left, right, [](const Fact &a, const Fact &b) { return a.kind == b.kind && a.value == b.value; });
}

bool guardHolds(const Variant &variant, std::span<const uint64_t> values, Overlap &overlap) {
  return std::ranges::equal(variant.facts, values,
                            [](const Fact &fact, uint64_t value) { return fact.holdsFor(value); }) &&
         overlap.respects(variant.extents, variant.facts);
}

size_t strength(const Facts &facts) {
  size_t sum = 0;
  for (size_t slot = 0; slot < facts.size(); ++slot)
    sum += (facts[slot].kind != Fact::Kind::Unknown) + (facts[slot].kind == Fact::Kind::Equals) +
           (facts[slot].group == slot);
  return sum;
}

} // namespace

VariantTable::VariantTable(const Services &services, CUfunction generic, KernelSummary summary,
                           std::string_view image)
    : services_(services), summary_(std::move(summary)), image_(image),
      name_(identifyEntry(summary_.name).name), device_(services.driver, generic, summary_),
      cacheKey_(services.queue.kernelKey(summary_, device_.deviceArch())), policy_(summary_.slots),
      wanted_(summary_.slots.size()) {}

CUfunction VariantTable::choose(const HoneLaunchV1 &launch) {
  if (!device_.accepts(launch))
    return nullptr;
  ++launches_;
  std::array<uint64_t, maxSlots> storage;
  const std::span values(storage.data(), summary_.slots.size());
  for (size_t slot = 0; slot < values.size(); ++slot)
    values[slot] = readValue(summary_.slots[slot].place, launch);
  Overlap overlap(services_.driver.pointerGetAttributes, summary_.slots, values);

  if (launches_ == 1 && !services_.eager)
    adoptCached(values, overlap, launch);
  if (policy_.observe(values, wanted_))
    forgetWishes();
  // Each step may bring extents that show another grouping to be the one wanted.
  for (;;) {
    Entry *entry = findWanted(overlap);
    if (entry && entry->state == State::Loaded && device_.prepare(entry->loaded, launch))
      return entry->loaded.function;
    if (entry ? !advance(*entry, launch) : !addWanted())
      break;
  }
  const Entry *fallback = bestThatHolds(values, overlap, launch);
  return fallback ? fallback->loaded.function : nullptr;
}

/// Completes `wanted_` with its groups. A compiled entry is returned only if its own extents prove them.
VariantTable::Entry *VariantTable::findWanted(Overlap &overlap) {
  bool grouped = false;
  for (Entry &entry : entries_) {
    collect(entry);
    if (!entry.variant.extents.empty() && sameValues(entry.variant.facts, wanted_)) {
      overlap.group(entry.variant.extents, wanted_);
      grouped = true;
      if (entry.variant.facts == wanted_)
        return &entry;
    }
  }
  if (!grouped)
    overlap.group({}, wanted_);
  const auto pending = std::ranges::find_if(entries_, [&](const Entry &entry) {
    return entry.variant.extents.empty() && entry.variant.facts == wanted_;
  });
  return pending == entries_.end() ? nullptr : &*pending;
}

bool VariantTable::addWanted() {
  if (variantCount_ == maxVariants)
    return false;
  if (entries_.size() == maxEntries) {
    policy_.tighten();
    forgetWishes();
    return false;
  }
  Entry &entry = entries_.emplace_back(Entry{.variant = {.facts = wanted_}});
  if (auto cached = services_.queue.cache().find(cacheKey_, wanted_)) {
    log("{}: found {} in the cache", name_, identifyEntry(cached->entryName).variant);
    reserveVariant();
    accept(entry, std::move(*cached));
  }
  return true;
}

/// Takes the entry one state further, if the time has come. Returns whether it did.
bool VariantTable::advance(Entry &entry, const HoneLaunchV1 &launch) {
  if (entry.state == State::Counting && variantCount_ < maxVariants && pays(entry, launch)) {
    log("{}: compiling for {}", name_, describeFacts(summary_.slots, entry.variant.facts));
    reserveVariant();
    entry.job = std::make_shared<CompileJob>();
    entry.job->request = {summary_, entry.variant.facts, device_.deviceArch(), std::string(image_)};
    entry.job->kernelKey = cacheKey_;
    services_.queue.submit(entry.job);
    entry.state = State::Compiling;
    if (services_.eager)
      entry.job->done.wait(false);
    return true;
  }
  if (entry.state == State::Compiled && canLoad(launch)) {
    load(entry);
    return true;
  }
  return false;
}

bool VariantTable::pays(Entry &entry, const HoneLaunchV1 &launch) const {
  ++entry.launches;
  entry.work += static_cast<double>(volume(launch.config.gridDim)) *
                static_cast<double>(volume(launch.config.blockDim) * summary_.work);
  // Facts seen once may never come again. Those of a kernel's first launch will, in the program's next run.
  const bool mayRecur = entry.launches > 1 || launches_ == 1;
  return services_.eager || entry.launches >= hotLaunches || (mayRecur && entry.work >= hotWork);
}

void VariantTable::collect(Entry &entry) {
  if (entry.state != State::Compiling || !entry.job->done)
    return;
  entry.state = State::Failed;
  if (entry.job->result)
    accept(entry, std::move(*entry.job->result));
  entry.job.reset();
}

void VariantTable::accept(Entry &entry, Variant variant) {
  const bool fits = variant.facts == entry.variant.facts && variant.extents.size() == summary_.slots.size();
  entry.state = fits ? State::Compiled : State::Failed;
  if (fits)
    entry.variant = std::move(variant);
}

bool VariantTable::canLoad(const HoneLaunchV1 &launch) {
  // At a kernel's first launch CUDA loads the kernel itself, with the same wait, unless told not to.
  const auto cudaLoadsToo = [&] {
    CUmoduleLoadingMode mode = CU_MODULE_EAGER_LOADING;
    return launches_ == 1 && services_.driver.moduleGetLoadingMode(&mode) == CUDA_SUCCESS &&
           mode == CU_MODULE_LAZY_LOADING;
  };
  return services_.eager || (cudaLoadsToo() && !services_.activity.hasWaitingKernel()) ||
         services_.activity.isIdle(services_.driver, launch.config.stream);
}

void VariantTable::load(Entry &entry) {
  const std::string label = identifyEntry(entry.variant.entryName).variant;
  try {
    entry.loaded = device_.load(entry.variant);
    if (!services_.eager && entry.loaded.localBytes > device_.localBytes())
      fail("it spills more than the generic kernel");
    entry.state = State::Loaded;
    log("{}: loaded {} ({} registers) for {}", name_, label, entry.loaded.registers,
        describeFacts(summary_.slots, entry.variant.facts));
  } catch (const Error &error) {
    entry.state = State::Failed;
    log("{}: not using {}: {}", name_, label, error.what());
  }
  std::string().swap(entry.variant.fatbin);
}

/// An earlier run may have learnt that a value keeps changing. By the time this run has too, the device may
/// be busy for good.
void VariantTable::adoptCached(std::span<const uint64_t> values, Overlap &overlap,
                               const HoneLaunchV1 &launch) {
  for (Variant &variant : services_.queue.cache().recent(cacheKey_, cachedToRead))
    if (variantCount_ < cachedToAdopt && variant.extents.size() == values.size() &&
        guardHolds(variant, values, overlap)) {
      log("{}: found {} in the cache", name_, identifyEntry(variant.entryName).variant);
      reserveVariant();
      advance(entries_.emplace_back(Entry{.state = State::Compiled, .variant = std::move(variant)}), launch);
    }
}

VariantTable::Entry *VariantTable::bestThatHolds(std::span<const uint64_t> values, Overlap &overlap,
                                                 const HoneLaunchV1 &launch) {
  Entry *best = nullptr;
  for (Entry &entry : entries_) {
    if ((entry.state != State::Compiled && entry.state != State::Loaded) ||
        !guardHolds(entry.variant, values, overlap))
      continue;
    if (entry.state == State::Compiled && canLoad(launch))
      load(entry);
    if (entry.state == State::Loaded &&
        (!best || strength(entry.variant.facts) > strength(best->variant.facts)) &&
        device_.prepare(entry.loaded, launch))
      best = &entry;
  }
  return best;
}

void VariantTable::reserveVariant() {
  if (++variantCount_ == plentifulVariants)
    policy_.tighten();
}

void VariantTable::forgetWishes() {
  std::erase_if(entries_, [](const Entry &entry) { return entry.state == State::Counting; });
}

} // namespace hone
