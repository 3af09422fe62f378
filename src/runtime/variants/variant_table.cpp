#include "runtime/variants/variant_table.h"

#include <algorithm>
#include <utility>

namespace hone::runtime {
namespace {

using State = Candidate::State;

/// Sets of facts that are counted or have a variant.
constexpr size_t maxEntries = 24;
/// From here on, the remaining variants are kept for facts that have never changed.
constexpr size_t plentifulVariants = 5;
// How many of a kernel's cached variants are looked at, and taken, at its first launch.
constexpr size_t cachedToRead = 16;
constexpr size_t cachedToAdopt = 3;

bool sameValues(const protocol::Facts &left, const protocol::Facts &right) {
  return std::ranges::equal(left, right, [](const protocol::Fact &a, const protocol::Fact &b) {
    return a.kind == b.kind && a.value == b.value;
  });
}

size_t strength(const protocol::Facts &facts) {
  size_t sum = 0;
  for (size_t slot = 0; slot < facts.size(); ++slot)
    sum += (facts[slot].kind != protocol::Fact::Kind::Unknown) +
           (facts[slot].kind == protocol::Fact::Kind::Equals) + (facts[slot].group == slot);
  return sum;
}

} // namespace

VariantTable::VariantTable(const Services &services, CUfunction generic, protocol::KernelSummary summary,
                           std::string_view image)
    : supply_(services, generic, std::move(summary), image), policy_(supply_.summary.slots),
      wanted_(supply_.summary.slots.size()),
      factsSuffice_(services.eager || !supply_.summary.readsConstantsInLoop) {
  if (!supply_.summary.tables.empty() && services.data != DataPolicy::Off)
    data_.emplace(supply_);
}

Choice VariantTable::choose(const HoneLaunch &launch) {
  if (!supply_.device.accepts(launch))
    return {};
  LaunchView view(supply_.services.driver, supply_.summary, launch, !std::exchange(launched_, true));
  if (view.first && !supply_.services.eager && factsSuffice_)
    adoptCached(view);
  if (policy_.observe(view.values, wanted_))
    forgetWishes();
  if (data_) {
    findWanted(view.overlap);
    if (const Choice choice = data_->choose(view, wanted_); choice.isOurs())
      return choice;
  }
  Entry *entry = factsSuffice_ ? chooseByFacts(view) : nullptr;
  if (!entry)
    return {};
  if (!entry->contest)
    entry->contest = std::make_unique<FormContest>(supply_, entry->variant);
  return entry->contest->choose(view, entry->loaded);
}

VariantTable::Entry *VariantTable::chooseByFacts(LaunchView &view) {
  // Each step may bring extents that show another grouping to be the one wanted.
  for (;;) {
    Entry *entry = findWanted(view.overlap);
    if (entry && entry->state == State::Loaded && supply_.device.prepare(entry->loaded, view.launch))
      return entry;
    if (entry ? !advance(*entry, view) : !addWanted())
      break;
  }
  return bestThatHolds(view);
}

/// Completes `wanted_` with its groups. A compiled entry is returned only if its own extents prove them.
VariantTable::Entry *VariantTable::findWanted(Overlap &overlap) {
  bool grouped = false;
  for (Entry &entry : entries_) {
    supply_.collect(entry);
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
  Entry &entry = entries_.emplace_back();
  entry.variant.facts = wanted_;
  if (auto cached = supply_.services.queue.cache().find(supply_.kernelKey, wanted_)) {
    reserveVariant();
    supply_.takeFromCache(entry, std::move(*cached));
  }
  return true;
}

bool VariantTable::isDue(const Entry &entry, const LaunchView &view) const {
  const Services &services = supply_.services;
  // Without facts, a variant is of use only for its forms.
  if (wanted_.empty())
    return services.form.empty() ? entry.heat.paysForTuning() && Stopwatch::works(services.driver)
                                 : protocol::forms::isTuned(services.form);
  return services.eager || std::ranges::any_of(supply_.summary.slots, &protocol::Slot::wanted) ||
         entry.heat.paysAt(view);
}

/// Takes the entry one state further, if the time has come. Returns whether it did.
bool VariantTable::advance(Entry &entry, const LaunchView &view) {
  if (entry.state != State::Counting)
    return supply_.load(entry);
  entry.heat.add(view);
  if (variantCount_ == maxVariants || !isDue(entry, view))
    return false;
  reserveVariant();
  supply_.order(entry, view, supply_.kernelKey);
  return true;
}

/// An earlier run may have learnt that a value keeps changing. By the time this run has too, the device may
/// be busy for good.
void VariantTable::adoptCached(LaunchView &view) {
  for (protocol::Variant &variant : supply_.services.queue.cache().recent(supply_.kernelKey, cachedToRead))
    if (variantCount_ < cachedToAdopt && view.satisfies(variant)) {
      reserveVariant();
      Entry &entry = entries_.emplace_back();
      entry.variant.facts = variant.facts;
      supply_.takeFromCache(entry, std::move(variant));
      supply_.load(entry);
    }
}

VariantTable::Entry *VariantTable::bestThatHolds(LaunchView &view) {
  Entry *best = nullptr;
  for (Entry &entry : entries_) {
    if (!entry.hasCode() || !view.satisfies(entry.variant))
      continue;
    supply_.load(entry);
    if (entry.state == State::Loaded &&
        (!best || strength(entry.variant.facts) > strength(best->variant.facts)) &&
        supply_.device.prepare(entry.loaded, view.launch))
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

} // namespace hone::runtime
