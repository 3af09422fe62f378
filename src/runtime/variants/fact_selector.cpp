#include "runtime/variants/fact_selector.h"

namespace hone::runtime {
namespace {

/// Sets of facts that are counted or have a variant.
constexpr size_t maxLives = 24;
/// From here on, the remaining variants are kept for facts that have never changed.
constexpr size_t plentifulVariants = 5;
constexpr size_t cachedToAdopt = 3;

bool sameValues(const protocol::Facts &left, const protocol::Facts &right) {
  return std::ranges::equal(left, right, [](const protocol::Fact &a, const protocol::Fact &b) {
    return a.kind == b.kind && a.value == b.value;
  });
}

size_t strength(const VariantLife *life) {
  const protocol::Facts &facts = life->assumed().facts;
  size_t sum = 0;
  for (size_t slot = 0; slot < facts.size(); ++slot)
    sum += (facts[slot].kind != protocol::Fact::Kind::Unknown) +
           (facts[slot].kind == protocol::Fact::Kind::Equals) + (facts[slot].group == slot);
  return sum;
}

} // namespace

FactSelector::FactSelector(VariantStore &store, std::span<const protocol::Slot> slots)
    : store_(store), backend_(store.backend()),
      isAskedFor_(std::ranges::any_of(slots, &protocol::Slot::wanted)), policy_(slots),
      wanted_(slots.size()) {}

void FactSelector::adoptCached(LaunchView &view) {
  const auto holds = [&](const protocol::Variant &variant) {
    return view.satisfies(variant.assumed.facts, variant.extents);
  };
  for (VariantLife *life : store_.adoptRecent(kind, cachedToAdopt, holds))
    life->load(view);
}

void FactSelector::observe(const LaunchView &view) {
  if (policy_.observe(view.values, wanted_))
    store_.dropCounting(kind);
}

const protocol::Facts &FactSelector::wanted(LaunchView &view) {
  findWanted(view.overlap);
  return wanted_;
}

Dispatch FactSelector::choose(LaunchView &view) {
  // Each step may bring extents that show another grouping to be the one wanted.
  for (;;) {
    VariantLife *life = findWanted(view.overlap);
    if (life && life->isLoaded())
      if (const std::optional<Dispatch> dispatch = life->serve(view))
        return *dispatch;
    if (life ? !advance(*life, view) : !addWanted())
      return serveByAnother(view, life && life->isLoaded() ? life : nullptr);
  }
}

/// Completes `wanted_` with its groups. A compiled variant is returned only if its own extents prove them.
VariantLife *FactSelector::findWanted(Overlap &overlap) {
  bool grouped = false;
  for (VariantLife &life : store_.all(kind))
    if (life.extents() && sameValues(life.assumed().facts, wanted_)) {
      overlap.group(*life.extents(), wanted_);
      grouped = true;
      if (life.assumed().facts == wanted_)
        return &life;
    }
  if (!grouped)
    overlap.group({}, wanted_);
  for (VariantLife &life : store_.all(kind))
    if (!life.extents() && life.assumed().facts == wanted_)
      return &life;
  return nullptr;
}

bool FactSelector::addWanted() {
  if (store_.isFull(kind))
    return false;
  if (store_.all(kind).size() == maxLives) {
    policy_.tighten();
    store_.dropCounting(kind);
    return false;
  }
  VariantLife &life = store_.add(kind, wanted_);
  if (std::optional<protocol::Variant> cached = backend_.archive.findVariant(wanted_)) {
    life.adopt(std::move(*cached));
    noteVariant();
  }
  return true;
}

bool FactSelector::isDue(const Heat &heat, const LaunchView &view) const {
  const Policy &policy = backend_.policy;
  // Without facts, a variant is of use only for its forms.
  if (wanted_.empty())
    return policy.form.empty() ? heat.paysForTuning() && backend_.clock.runs() : !policy.recipe().empty();
  return isAskedFor_ || policy.paysForCompile(heat, view);
}

/// Takes the variant one state further, if the time has come. Returns whether it did.
bool FactSelector::advance(VariantLife &life, LaunchView &view) {
  if (life.state() != VariantLife::State::Counting)
    return life.load(view);
  if (!isDue(life.count(view), view) || store_.isFull(kind))
    return false;
  life.compile(view);
  noteVariant();
  return true;
}

void FactSelector::noteVariant() {
  if (store_.madeCount(kind) == plentifulVariants)
    policy_.tighten();
}

/// Of the variants that hold, those with more facts come first.
Dispatch FactSelector::serveByAnother(LaunchView &view, const VariantLife *tried) {
  std::array<VariantLife *, VariantStore::maxVariants> holding{};
  auto *end = holding.begin();
  for (VariantLife &life : store_.all(kind))
    if (&life != tried && life.holdsFor(view)) {
      life.load(view);
      *end++ = &life;
    }
  while (end != holding.begin()) {
    auto *best = std::ranges::max_element(holding.begin(), end, {}, strength);
    if (const std::optional<Dispatch> dispatch = (*best)->serve(view))
      return *dispatch;
    end = std::copy(best + 1, end, best);
  }
  return {};
}

} // namespace hone::runtime
