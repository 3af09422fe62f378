#include "runtime/variants/data_variants.h"

#include "support/log.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hone::runtime {
namespace {

using State = Candidate::State;

constexpr size_t maxVariants = 8;
constexpr size_t maxBindings = 8;
constexpr size_t cachedToRead = 16;
constexpr unsigned fullPatience = 4;
/// Compiles that give no usable variant.
constexpr unsigned maxFailures = 2;
// A variant that has served this many launches, or instructions, has paid for its successor.
constexpr uint64_t longLaunches = 64;
constexpr double longWork = 1e11;
/// A shorter launch would gain less than its checks cost the host.
constexpr double leastWork = 1 << 20;

} // namespace

DataVariants::DataVariants(const VariantSupply &supply)
    : supply_(supply),
      cacheKey_(supply.services.data == DataPolicy::Cached ? protocol::digestOf(supply.kernelKey + " data")
                                                           : ""),
      wanted_(std::ranges::any_of(supply.summary.tables, &protocol::TableUse::wanted)),
      patience_(fullPatience) {}

Choice DataVariants::choose(LaunchView &view, const protocol::Facts &wanted) {
  const bool eager = supply_.services.eager;
  if ((!eager && !wanted_ && view.work < leastWork) || (bindings_.empty() && !start(view)))
    return {};
  heat_.add(view);
  readFlags();
  bool compiling = false;
  for (Entry &entry : entries_) {
    supply_.collect(entry);
    compiling |= entry.state == State::Compiling;
  }

  std::array<uint64_t, protocol::maxTables> storage;
  const std::span origins(storage.data(), std::min(protocol::maxTables, supply_.summary.tables.size()));
  for (size_t i = 0; i < origins.size(); ++i)
    origins[i] = TablePlaces(supply_, view).origin(supply_.summary.tables[i].source);
  Binding *binding = findBinding(wanted, origins);
  const bool known = binding != nullptr;
  if (!known && patience_ == 0)
    return {};
  if (!known)
    binding = &addBinding(view, wanted, origins);
  binding->lastUse = heat_.launches;

  const bool factsRecur = known || view.first || std::ranges::count(bindings_, wanted, &Binding::facts) > 1;
  if (!binding->entry && !inquiry_ && !compiling && patience_ > 0 &&
      (eager || wanted_ || (factsRecur && heat_.paysAt(view))))
    inquiry_.emplace(Inquiry{.facts = wanted, .origins = binding->origins});
  if (inquiry_ && inquiry_->snapshot.advance(supply_, view)) {
    Binding *asker = findBinding(inquiry_->facts, inquiry_->origins);
    Entry *entry = resolve(*std::exchange(inquiry_, std::nullopt), view);
    if (asker)
      bind(*asker, entry);
  }
  return serve(*binding, view);
}

/// Gets the flags, and the variant that an earlier run used last: its data is likely to be this run's too.
bool DataVariants::start(LaunchView &view) {
  const Services &services = supply_.services;
  if (patience_ == 0 || !services.hostBuffer.isSettled())
    return false;
  volatile uint32_t *flags = services.hostBuffer.reserveFlags(maxBindings);
  if (!flags) {
    patience_ = 0;
    return false;
  }
  for (size_t i = 0; i < maxBindings; ++i)
    bindings_.push_back({.missed = flags + i});
  if (!cacheKey_.empty() && !services.eager)
    for (protocol::Variant &variant : services.queue.cache().recent(cacheKey_, cachedToRead))
      if (Choice ignored; entries_.empty() && TablePlaces(supply_, view).suit(variant, ignored)) {
        Entry &entry = entries_.emplace_back();
        entry.variant.facts = variant.facts;
        entry.confirmed = true;
        supply_.takeFromCache(entry, std::move(variant));
      }
  return true;
}

void DataVariants::readFlags() {
  for (Binding &binding : bindings_)
    if (binding.entry && *binding.missed) {
      log("{}: its data has changed", supply_.name);
      const bool paid = binding.served.launches >= longLaunches || binding.served.work >= longWork;
      binding.entry = nullptr;
      if (!paid)
        losePatience("its data keeps changing");
    }
}

DataVariants::Binding *DataVariants::findBinding(const protocol::Facts &facts,
                                                 std::span<const uint64_t> origins) {
  const auto found = std::ranges::find_if(bindings_, [&](const Binding &binding) {
    return std::ranges::equal(binding.origins, origins) && binding.facts == facts;
  });
  return found == bindings_.end() ? nullptr : &*found;
}

/// Tables at new addresses often hold the same bytes as the last ones.
DataVariants::Binding &DataVariants::addBinding(LaunchView &view, const protocol::Facts &facts,
                                                std::span<const uint64_t> origins) {
  Binding &binding = *std::ranges::min_element(bindings_, {}, &Binding::lastUse);
  binding.facts = facts;
  binding.origins.assign(origins.begin(), origins.end());
  Entry *guess = nullptr;
  for (Entry &entry : entries_)
    if (Choice ignored;
        entry.confirmed && entry.hasCode() && TablePlaces(supply_, view).suit(entry.variant, ignored))
      guess = &entry;
  // Eager mode can afford to look.
  bind(binding, supply_.services.eager ? nullptr : guess);
  return binding;
}

void DataVariants::bind(Binding &binding, Entry *entry) const {
  binding.entry = entry;
  binding.served = {};
  *binding.missed = 0;
}

/// The variant for a snapshot. Unless in eager mode, a new one is not used before a second snapshot has
/// confirmed it, so that data which changes all the time never reaches a guard.
DataVariants::Entry *DataVariants::resolve(Inquiry inquiry, const LaunchView &view) {
  const auto suits = [&](const protocol::Variant &variant) {
    return variant.facts == inquiry.facts && protocol::agrees(inquiry.snapshot.bytes, variant.tables);
  };
  for (Entry &entry : entries_)
    if (entry.hasCode() && suits(entry.variant)) {
      entry.confirmed = true;
      return &entry;
    }
  for (Entry &entry : entries_)
    if (!entry.confirmed && !entry.refuted && entry.variant.facts == inquiry.facts) {
      entry.refuted = true;
      // With other data the answer would hardly differ.
      if (entry.state == State::Failed)
        return &entry;
      losePatience("its data keeps changing");
    }
  if (inquiry.snapshot.bytes.empty())
    losePatience("its tables are not in memory from cudaMalloc, cudaMallocManaged or a pool");
  if (entries_.size() == maxVariants ||
      std::ranges::count(entries_, State::Failed, &Entry::state) >= maxFailures)
    patience_ = 0;
  if (patience_ == 0 || inquiry.snapshot.bytes.empty())
    return nullptr;

  Entry &entry = entries_.emplace_back();
  entry.variant.facts = inquiry.facts;
  if (!cacheKey_.empty())
    for (protocol::Variant &variant : supply_.services.queue.cache().recent(cacheKey_, cachedToRead))
      if (suits(variant)) {
        supply_.services.queue.cache().touch(cacheKey_, variant);
        supply_.takeFromCache(entry, std::move(variant));
        entry.confirmed = true;
        return &entry;
      }
  supply_.order(entry, view, cacheKey_, std::move(inquiry.snapshot.bytes));
  supply_.collect(entry);
  entry.confirmed = supply_.services.eager;
  return entry.confirmed ? &entry : nullptr;
}

void DataVariants::losePatience(const char *reason) {
  if (patience_ == 0)
    return;
  if (--patience_ > 0)
    return;
  log("{}: no more variants for its data: {}", supply_.name, reason);
  // The next run would begin with one of them, and miss.
  for (const Entry &entry : entries_)
    if (!cacheKey_.empty() && entry.hasCode() &&
        std::ranges::find(bindings_, &entry, &Binding::entry) == bindings_.end())
      supply_.services.queue.cache().remove(cacheKey_, entry.variant);
}

Choice DataVariants::serve(Binding &binding, LaunchView &view) {
  Entry *entry = binding.entry;
  Choice choice;
  choice.add(reinterpret_cast<uint64_t>(binding.missed));
  if (!entry || !entry->hasCode())
    return {};
  if (!TablePlaces(supply_, view).suit(entry->variant, choice)) {
    // What a table pointed to may have been freed, which no guard gets to see.
    if (protocol::hasAddresses(entry->variant.tables))
      *binding.missed = 1;
    else if (!std::exchange(entry->explained, true))
      log("{}: not using the variant for its data: the launch may write its tables, or has no plain "
          "allocations",
          supply_.name);
    return {};
  }
  supply_.load(*entry);
  if (entry->state != State::Loaded || !supply_.device.prepare(entry->loaded, view.launch))
    return {};
  binding.served.add(view);
  if (!entry->contest)
    entry->contest = std::make_unique<FormContest>(supply_, entry->variant);
  // Its only rival is the generic kernel, which takes no further parameters.
  const Choice rival = entry->contest->choose(view, entry->loaded);
  if (!rival.function)
    return rival;
  choice.function = rival.function;
  choice.watch = rival.watch;
  return choice;
}

} // namespace hone::runtime
