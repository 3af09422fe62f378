#include "runtime/variants/data_selector.h"

#include "support/log.h"

namespace hone::runtime {
namespace {

using State = VariantLife::State;

constexpr size_t maxBindings = 8;
constexpr unsigned fullRetryBudget = 4;
/// Compiles that give no usable variant.
constexpr unsigned maxFailures = 2;
// A variant that has served this many launches, or instructions, has paid for its successor.
constexpr uint64_t longLaunches = 64;
constexpr double longWork = 1e11;

} // namespace

DataSelector::DataSelector(VariantStore &store, const DeviceKernel &generic, DeviceContext &context,
                           std::span<const protocol::TableUse> tables)
    : store_(store), backend_(store.backend()), generic_(generic), context_(context), tables_(tables),
      isAskedFor_(std::ranges::any_of(tables, &protocol::TableUse::wanted)), retryBudget_(fullRetryBudget) {}

Dispatch DataSelector::choose(LaunchView &view, const protocol::Facts &wanted) {
  const Policy &policy = backend_.policy;
  if ((!isAskedFor_ && view.work < policy.leastWorkForData) || (bindings_.empty() && !start(view)))
    return {};
  heat_.add(view);
  readFlags();

  std::array<uint64_t, protocol::maxTables> storage;
  const std::span origins(storage.data(), std::min(protocol::maxTables, tables_.size()));
  for (size_t i = 0; i < origins.size(); ++i)
    origins[i] = TablePlaces(generic_, view).origin(tables_[i].source);
  Binding *binding = findBinding(wanted, origins);
  const bool known = binding != nullptr;
  if (!known && retryBudget_ == 0)
    return {};
  if (!known)
    binding = &addBinding(view, wanted, origins);
  binding->lastUse = heat_.launches;

  const bool factsRecur = known || view.isFirst || std::ranges::count(bindings_, wanted, &Binding::facts) > 1;
  const bool wantsSnapshot = !binding->life && retryBudget_ > 0 && policy.compiles;
  if (wantsSnapshot && !pending_ &&
      std::ranges::count(store_.all(kind), State::Compiling, &VariantLife::state) == 0 &&
      (isAskedFor_ || ((factsRecur || !policy.confirmsData) && policy.paysForCompile(heat_, view))))
    startSnapshot(*binding, view);
  if (wantsSnapshot || pending_)
    view.limitRepeats(0);
  if (pending_ && pending_->snapshot.advance(generic_, context_.hostBuffer, view, policy.waitLimit)) {
    Binding *asker = findBinding(pending_->facts, pending_->origins);
    VariantLife *life = resolve(*std::exchange(pending_, std::nullopt), view);
    if (asker)
      bind(*asker, life);
  }
  return serve(*binding, view);
}

void DataSelector::startSnapshot(const Binding &binding, LaunchView &view) {
  pending_.emplace(PendingSnapshot{.facts = binding.facts, .origins = binding.origins});
  if (backend_.policy.wishes())
    pending_->wish = backend_.compiler.wishFor(view);
}

void DataSelector::addWishes(std::vector<protocol::Wish> &wishes) {
  if (backend_.policy.data != DataPolicy::Cached || retryBudget_ < fullRetryBudget || bindings_.empty())
    return;
  // Data that is new in each run gets one wish, and not one in each.
  const bool isNew = store_.cached(kind).empty();
  const auto add = [&](protocol::Wish wish) {
    wish.launches = heat_.launches;
    if (!wish.request.assumed.tables.empty() && !protocol::hasAddresses(wish.request.assumed.tables))
      wishes.push_back(std::move(wish));
  };
  for (const VariantLife &life : store_.all(kind))
    if (std::optional<protocol::Wish> wish = life.wish(); wish && (isNew || life.hasCode()))
      add(std::move(*wish));
  if (isNew && store_.all(kind).empty() && pending_ && pending_->wish) {
    pending_->snapshot.collect();
    pending_->wish->request.assumed = {pending_->facts, pending_->snapshot.bytes};
    add(*pending_->wish);
  }
}

/// Gets the flags, and the variant that an earlier run used last: its data is likely to be this run's too.
bool DataSelector::start(LaunchView &view) {
  if (retryBudget_ == 0 || !context_.hostBuffer.isSettled() || !context_.features.has(Feature::Data))
    return false;
  volatile uint32_t *flags = context_.hostBuffer.reserveFlags(maxBindings);
  if (!flags) {
    retryBudget_ = 0;
    return false;
  }
  for (size_t i = 0; i < maxBindings; ++i)
    bindings_.push_back({.missed = flags + i});
  const auto maySuit = [&](const protocol::Variant &variant) {
    return !variant.forms.empty() && view.satisfies(variant.assumed.facts, variant.extents) &&
           TablePlaces(generic_, view).areSafe(variant.assumed.tables);
  };
  if (backend_.policy.guesses)
    if (VariantLife *life = store_.adoptRecent(kind, maySuit))
      confirm(*life);
  return true;
}

void DataSelector::readFlags() {
  for (Binding &binding : bindings_)
    if (binding.life && *binding.missed) {
      log("{}: its data has changed", backend_.name);
      binding.life = nullptr;
      if (binding.served.launches < longLaunches && binding.served.work < longWork)
        spendRetry("its data keeps changing");
    }
}

/// The host's half of the guard.
bool DataSelector::suits(const VariantLife &life, LaunchView &view) const {
  return life.holdsFor(view) && TablePlaces(generic_, view).areSafe(life.assumed().tables);
}

DataSelector::Binding *DataSelector::findBinding(const protocol::Facts &facts,
                                                 std::span<const uint64_t> origins) {
  const auto found = std::ranges::find_if(bindings_, [&](const Binding &binding) {
    return std::ranges::equal(binding.origins, origins) && binding.facts == facts;
  });
  return found == bindings_.end() ? nullptr : &*found;
}

/// Tables at new addresses often hold the same bytes as the last ones.
DataSelector::Binding &DataSelector::addBinding(LaunchView &view, const protocol::Facts &facts,
                                                std::span<const uint64_t> origins) {
  Binding &binding = *std::ranges::min_element(bindings_, {}, &Binding::lastUse);
  binding.facts = facts;
  binding.origins.assign(origins.begin(), origins.end());
  VariantLife *guess = nullptr;
  for (VariantLife &life : store_.all(kind))
    if (backend_.policy.guesses && evidence_[&life] == Evidence::Confirmed && suits(life, view))
      guess = &life;
  bind(binding, guess);
  return binding;
}

void DataSelector::bind(Binding &binding, VariantLife *life) {
  binding.life = life;
  binding.served = {};
  *binding.missed = 0;
}

VariantLife *DataSelector::confirm(VariantLife &life) {
  evidence_[&life] = Evidence::Confirmed;
  return &life;
}

/// The variant for a snapshot. By default a new one is not used before a second snapshot has confirmed it, so
/// that data which changes all the time never reaches a guard.
VariantLife *DataSelector::resolve(PendingSnapshot taken, LaunchView &view) {
  protocol::TableBytes &bytes = taken.snapshot.bytes;
  const auto agrees = [&](const protocol::Assumptions &assumed) {
    return assumed.facts == taken.facts && protocol::agrees(bytes, assumed.tables);
  };
  for (VariantLife &life : store_.all(kind))
    if (life.hasCode() && agrees(life.assumed()))
      return confirm(life);
  for (VariantLife &life : store_.all(kind))
    if (evidence_[&life] == Evidence::None && life.assumed().facts == taken.facts) {
      evidence_[&life] = Evidence::Refuted;
      // With other data the answer would hardly differ.
      if (life.state() == State::Retired)
        return &life;
      spendRetry("its data keeps changing");
    }

  if (bytes.empty())
    spendRetry("its tables are not in memory from cudaMalloc, cudaMallocManaged or a pool");
  if (store_.isFull(kind) ||
      std::ranges::count(store_.all(kind), State::Retired, &VariantLife::state) >= maxFailures)
    retryBudget_ = 0;
  if (retryBudget_ == 0 || bytes.empty())
    return nullptr;

  if (VariantLife *cached =
          store_.adoptRecent(kind, [&](const protocol::Variant &one) { return agrees(one.assumed); })) {
    backend_.archive.noteUse(cached->assumed());
    return confirm(*cached);
  }
  VariantLife &life = store_.add(kind, taken.facts);
  life.want(view);
  life.compile(view, std::move(bytes));
  return backend_.policy.confirmsData ? nullptr : confirm(life);
}

void DataSelector::spendRetry(const char *reason) {
  if (retryBudget_ == 0)
    return;
  if (--retryBudget_ > 0)
    return;
  log("{}: no more variants for its data: {}", backend_.name, reason);
  // The next run would begin with one of them, and miss.
  for (const VariantLife &life : store_.all(kind))
    if (life.hasCode() && std::ranges::find(bindings_, &life, &Binding::life) == bindings_.end())
      backend_.archive.removeVariant(life.assumed());
}

Dispatch DataSelector::serve(Binding &binding, LaunchView &view) {
  VariantLife *life = binding.life;
  if (!life || !life->hasCode())
    return {};
  if (!suits(*life, view)) {
    // What a table pointed to may have been freed, which no guard gets to see.
    if (protocol::hasAddresses(life->assumed().tables)) {
      *binding.missed = 1;
      view.limitRepeats(0);
    } else if (!std::exchange(hasExplained_, true)) {
      log("{}: not using the variant for its data: the launch may write its tables, or has no plain "
          "allocations",
          backend_.name);
    }
    return {};
  }
  life->load();
  view.missFlag = binding.missed;
  const std::optional<Dispatch> dispatch = life->serve(view);
  if (dispatch)
    binding.served.add(view);
  else
    view.limitRepeats(0);
  return dispatch.value_or(Dispatch());
}

} // namespace hone::runtime
