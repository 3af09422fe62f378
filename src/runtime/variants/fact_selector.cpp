#include "runtime/variants/fact_selector.h"

#include "support/log.h"

namespace hone::runtime {
namespace {

using State = VariantLife::State;

/// Sets of facts that are counted or have a variant.
constexpr size_t maxLives = 24;
/// From here on, the remaining variants are kept for facts that have never changed.
constexpr size_t plentifulVariants = 5;
/// A launch that waits for a safe point is looked at again after this many.
constexpr uint64_t repeatsWhileLoading = 16;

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

FactSelector::FactSelector(VariantStore &store, const protocol::KernelSummary &kernel)
    : store_(store), backend_(store.backend()), kernel_(kernel),
      isAskedFor_(std::ranges::any_of(kernel.slots, &protocol::Slot::wanted)), policy_(kernel.slots),
      wanted_(kernel.slots.size()) {}

void FactSelector::observe(const LaunchView &view) {
  for (const size_t slot : policy_.observe(view.values, wanted_)) {
    log("{}: `{}` keeps changing, and is no longer folded", backend_.name,
        nameOf(kernel_, kernel_.slots[slot].place));
    store_.dropCounting(kind);
  }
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
    if (life ? advance(*life, view) : addWanted())
      continue;
    const bool hasTried = life && life->isLoaded();
    if (!hasTried)
      explainWait(life, view);
    return serveByAnother(view, hasTried ? life : nullptr);
  }
}

/// For a launch whose own variant is not there: says why, and when to look again.
void FactSelector::explainWait(VariantLife *life, LaunchView &view) {
  const Policy &policy = backend_.policy;
  if (!life || (life->state() == State::Counting && store_.isFull(kind))) {
    view.whyGeneric = "it has as many variants as it may have, and none suits the launch";
  } else if (life->state() == State::Retired) {
    view.whyGeneric = "its variant could not be made or loaded";
  } else if (life->state() != State::Counting) {
    life->want(view);
    view.limitRepeats(life->hasCode() ? repeatsWhileLoading : 0);
    view.whyGeneric = life->hasCode()
                          ? "its variant waits for the self-test, or for a safe point to be loaded"
                          : "its variant is being compiled";
  } else if (!policy.compiles) {
    view.whyGeneric = "no variant for the launch is cached, and none is compiled in this mode";
  } else if (wanted_.empty()) {
    view.limitRepeats(life->demand().paysForTuning() ? UINT64_MAX : life->demand().untilTuning());
    view.whyGeneric = "no fact would help, and it has not run long enough to be tuned";
  } else {
    view.limitRepeats(0);
    view.whyGeneric = "it has not yet run long enough with these arguments for a compile to pay";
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
  if (!policy.compiles)
    return false;
  // Without facts, a variant is of use only for its forms.
  if (wanted_.empty())
    return policy.form.empty() ? (policy.tunesAtOnce || heat.paysForTuning()) && backend_.clock.runs()
                               : !policy.recipe().empty();
  return isAskedFor_ || policy.paysForCompile(heat, view);
}

/// Takes the variant one state further, if the time has come. Returns whether it did.
bool FactSelector::advance(VariantLife &life, LaunchView &view) {
  if (life.state() != State::Counting)
    return life.load();
  if (!isDue(life.want(view), view) || store_.isFull(kind))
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
    if (&life != tried && life.holdsFor(view))
      *end++ = &life;
  // An earlier run may have learnt that a value keeps changing, which this one has yet to see.
  if (end == holding.begin() && !tried && backend_.policy.guesses)
    if (VariantLife *life = store_.adoptRecent(kind, [&](const protocol::Variant &variant) {
          return !variant.forms.empty() && view.satisfies(variant.assumed.facts, variant.extents);
        }))
      *end++ = life;
  std::for_each(holding.begin(), end, std::mem_fn(&VariantLife::load));
  while (end != holding.begin()) {
    auto *best = std::ranges::max_element(holding.begin(), end, {}, strength);
    if (const std::optional<Dispatch> dispatch = (*best)->serve(view))
      return *dispatch;
    end = std::copy(best + 1, end, best);
  }
  return {};
}

/// A value that differs from run to run would make each wait for a compile that only the one before could
/// use.
void FactSelector::generalize(protocol::Wish &wish) {
  protocol::Facts &facts = wish.request.assumed.facts;
  for (size_t slot = 0; slot < facts.size(); ++slot) {
    std::set<uint64_t> values{facts[slot].value};
    for (const protocol::Variant &cached : store_.cached(kind))
      if (cached.assumed.facts.at(slot).kind == protocol::Fact::Kind::Equals)
        values.insert(cached.assumed.facts[slot].value);
    if (facts[slot].kind == protocol::Fact::Kind::Equals && values.size() > FactPolicy::maxValuesPerSlot) {
      const uint8_t group = facts[slot].group;
      facts[slot] = magnitudeFact(kernel_.slots[slot], facts[slot].value);
      facts[slot].group = group;
    }
  }
}

void FactSelector::addWishes(std::vector<protocol::Wish> &wishes) {
  for (const VariantLife &life : store_.all(kind)) {
    std::optional<protocol::Wish> wish = life.wish();
    if (!wish || (!life.hasCode() && store_.cached(kind).size() >= VariantStore::maxVariants))
      continue;
    if (!life.hasCode())
      generalize(*wish);
    wishes.push_back(std::move(*wish));
  }
}

} // namespace hone::runtime
