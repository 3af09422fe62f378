#include "runtime/life/variant_life.h"

#include "protocol/naming.h"
#include "support/error.h"
#include "support/log.h"

#include <cassert>
#include <cmath>

namespace hone::runtime {
namespace {

using State = VariantLife::State;

/// Each contest comes after this many times the launches of the one before, so that all cost next to nothing.
constexpr uint64_t intervalGrowth = 16;
constexpr uint64_t firstInterval = 256;
/// A contest is put off after this many launches that wait for a load, or have another size.
constexpr unsigned maxStalled = 1024;
/// Times are compared only for launches whose numbers of threads differ by no more than this part.
constexpr double sizeTolerance = 0.02;

[[maybe_unused]] bool mayFollow(State before, State next) {
  switch (next) {
  case State::Counting:
    return false;
  case State::Compiling:
    return before == State::Counting;
  case State::Loading:
    return before == State::Counting || before == State::Compiling;
  case State::Serving:
    return before == State::Loading || before == State::Gathering || before == State::Timing;
  case State::Gathering:
    return before == State::Serving;
  case State::Timing:
    return before == State::Gathering;
  case State::Retired:
    return before == State::Counting || before == State::Compiling || before == State::Loading;
  }
  return false;
}

/// Whether a later run would act otherwise on the two. The order of the other losers decides nothing.
bool decideAlike(const protocol::Verdict &first, const protocol::Verdict &second) {
  constexpr auto recipe = &protocol::Verdict::Result::recipe;
  return std::ranges::is_permutation(first.results, second.results, {}, recipe, recipe) &&
         first.results.front().recipe == second.results.front().recipe &&
         first.prefersGenericToPlain() == second.prefersGenericToPlain();
}

} // namespace

void VariantLife::enter(State next) {
  assert(mayFollow(state_, next));
  state_ = next;
}

const Heat &VariantLife::count(const LaunchView &view) {
  assert(state_ == State::Counting);
  heat_.add(view);
  return heat_;
}

void VariantLife::startCompile(protocol::Round round, protocol::Assumptions assumed, const LaunchView &view) {
  compile_ = backend_.compiler.compile(round, std::move(assumed), view);
  if (backend_.policy.waitsForCompiler)
    compile_->done.wait(false);
}

void VariantLife::compile(const LaunchView &view, protocol::TableBytes snapshot) {
  startCompile(protocol::Round::First, {assumed_.facts, std::move(snapshot)}, view);
  enter(State::Compiling);
  collect();
}

void VariantLife::adopt(protocol::Variant cached) {
  log("{}: found {} in the cache", backend_.name, protocol::identifyEntry(cached.label.entryName).variant);
  accept(std::move(cached));
}

void VariantLife::collect() {
  if (state_ != State::Compiling || !compile_->done)
    return;
  std::optional<protocol::Variant> variant = std::move(std::exchange(compile_, nullptr)->variant);
  variant ? accept(std::move(*variant)) : enter(State::Retired);
}

void VariantLife::accept(protocol::Variant variant) {
  if (variant.assumed.facts != assumed_.facts || variant.extents.size() != assumed_.facts.size() ||
      variant.forms.empty() || variant.forms.front().plan.kernels.empty())
    return enter(State::Retired);
  assumed_ = variant.assumed;
  extents_ = std::move(variant.extents);
  verdict_ = {std::move(variant.label), std::move(variant.assumed)};
  plainRegisters_ = variant.forms.front().plan.kernels.front().registers;
  variant.forms.insert(variant.forms.begin() + genericKernel, {protocol::genericName, {}});
  admit(variant.forms);
  enter(State::Loading);
}

void VariantLife::admit(std::span<protocol::Form> forms) {
  for (protocol::Form &form : forms)
    contenders_.push_back({std::move(form.recipe), backend_.device.prepare(std::move(form.plan)),
                           backend_.clock.makeStopwatch()});
}

bool VariantLife::load(LaunchView &view) {
  if (state_ != State::Loading)
    return false;
  const auto tag = [&] { return protocol::identifyEntry(verdict_.label.entryName).variant; };
  try {
    DevicePlan &plain = *contenders_[plainForm].plan;
    if (!plain.load(view))
      return false;
    if (backend_.policy.avoidsLikelyLosses &&
        plain.localBytes() > contenders_[genericKernel].plan->localBytes())
      fail("it spills more than the generic kernel");
  } catch (const Error &error) {
    log("{}: not using {}: {}", backend_.name, tag(), error.what());
    contenders_.clear();
    enter(State::Retired);
    return true;
  }
  log("{}: loaded {} ({} registers) for {}", backend_.name, tag(), plainRegisters_, verdict_.label.assumes);
  startServing();
  return true;
}

void VariantLife::startServing() {
  enter(State::Serving);
  heat_ = {};
  if (const std::string &forced = backend_.policy.form; !forced.empty()) {
    tuning_ = Tuning::Done;
    // A variant that was made for a recipe has no other form, and lacks that one if it was refused.
    winner_ = forced == protocol::genericName ? genericKernel
              : !backend_.policy.recipe().empty() && contenders_.size() > genericKernel + 1
                  ? genericKernel + 1
                  : plainForm;
    if (winner_ != plainForm)
      log("{}: taking the form '{}'", backend_.name, contenders_[winner_].recipe);
    return;
  }

  if (std::optional<protocol::Verdict> stored = backend_.archive.findVerdict(assumed_))
    verdict_.results = std::move(stored->results);
  // A variant that assumes nothing is made only for a hot kernel, and has nothing to offer until a form has
  // won.
  const bool assumesNothing = assumed_.facts.empty() && assumed_.tables.empty();
  if (verdict_.results.empty() ? assumesNothing : verdict_.prefersGenericToPlain())
    winner_ = fallback_ = genericKernel;
  if (verdict_.covers(protocol::genericName)) {
    tuning_ = Tuning::Wanted;
    nextContest_ = firstInterval * intervalGrowth;
  } else if (assumesNothing) {
    becomeHot();
  } else if (!verdict_.results.empty()) {
    nextContest_ = firstInterval;
  }
  consultVerdict(genericKernel);
}

/// For the contenders from `first` on: the last winner is the winner, and one never timed calls for a
/// contest.
void VariantLife::consultVerdict(size_t first) {
  for (size_t i = first; i < contenders_.size(); ++i) {
    const std::string &recipe = contenders_[i].recipe;
    if (!verdict_.covers(recipe)) {
      if (i != genericKernel)
        nextContest_ = std::min(nextContest_, backend_.policy.launchesBeforeContest);
    } else if (verdict_.placeOf(recipe) == 0) {
      winner_ = i;
      log("{}: taking the form '{}'", backend_.name, recipe);
    }
  }
}

/// The generic kernel is timed without waiting for the tuned forms: the program may end before they come.
void VariantLife::becomeHot() {
  tuning_ = Tuning::Wanted;
  nextContest_ = std::min(nextContest_, backend_.policy.launchesBeforeContest);
}

void VariantLife::fetchTunedForms(const LaunchView &view) {
  if (tuning_ == Tuning::Wanted) {
    if (std::optional<protocol::TunedForms> cached = backend_.archive.findTunedForms(assumed_))
      compile_ = std::make_shared<CompileResult>(protocol::Variant{.forms = std::move(cached->forms)}, true);
    else
      startCompile(protocol::Round::Tuning, assumed_, view);
    tuning_ = Tuning::Compiling;
  }
  // They wait for the next contest.
  if (tuning_ != Tuning::Compiling || !compile_->done || state_ == State::Timing)
    return;
  const size_t first = contenders_.size();
  if (std::optional<protocol::Variant> tuned = std::move(std::exchange(compile_, nullptr)->variant))
    admit(tuned->forms);
  consultVerdict(first);
  tuning_ = Tuning::Done;
}

/// Returns false while it has to wait for a safe point.
bool VariantLife::loadContender(size_t index, LaunchView &view) {
  Contender &contender = contenders_[index];
  try {
    return !contender.plan || contender.plan->load(view);
  } catch (const Error &error) {
    log("{}: not using the form '{}': {}", backend_.name, contender.recipe, error.what());
    contender.plan->releaseMemory();
    contender.plan.reset();
    return true;
  }
}

std::optional<Dispatch> VariantLife::dispatchOf(size_t index, LaunchView &view) const {
  return contenders_[index].plan ? contenders_[index].plan->dispatch(view) : std::nullopt;
}

std::optional<Dispatch> VariantLife::serve(LaunchView &view) {
  std::optional<Dispatch> dispatch = isLoaded() ? dispatchOf(plainForm, view) : std::nullopt;
  if (dispatch) {
    advanceTuning(view);
    chooseForm(view, *dispatch);
  }
  return dispatch;
}

void VariantLife::advanceTuning(LaunchView &view) {
  heat_.add(view);
  if (!isHot() && heat_.paysForTuning() && backend_.clock.runs())
    becomeHot();
  fetchTunedForms(view);

  if (state_ == State::Serving && heat_.launches >= nextContest_)
    enter(State::Gathering);
  if (state_ == State::Gathering)
    gather(view);
  if (state_ == State::Timing)
    collectTimes();
}

/// Replaces the plain form's dispatch if it is another's turn, or another has won.
void VariantLife::chooseForm(LaunchView &view, Dispatch &dispatch) {
  if (state_ == State::Timing)
    if (const std::optional<Dispatch> turn = takeTurn(view)) {
      dispatch = *turn;
      return;
    }
  if (winner_ == plainForm)
    return;
  loadContender(winner_, view);
  if (const std::optional<Dispatch> best = dispatchOf(winner_, view))
    dispatch = *best;
  else if (fallback_ != plainForm)
    dispatch = {};
}

void VariantLife::gather(LaunchView &view) {
  if (!backend_.clock.runs() || !backend_.device.mayBeTimed())
    return postpone();
  entrants_.clear();
  for (size_t i = 0; i < contenders_.size(); ++i)
    if ((i != genericKernel || isHot()) && loadContender(i, view))
      entrants_.push_back(i);
  // A program without safe points must not keep the variant from being checked against the generic kernel.
  const bool cannotWait = isHot() && !verdict_.covers(protocol::genericName);
  if (hasUnloadedForms() && !cannotWait) {
    if (++stalled_ >= maxStalled)
      postpone();
    return;
  }

  enter(State::Timing);
  ranking_.emplace(contenders_.size());
  threads_ = view.threads;
  stalled_ = 0;
  for (size_t i = 0; i < contenders_.size(); ++i)
    if (std::ranges::count(entrants_, i) == 0)
      ranking_->withdraw(i);
}

std::optional<Dispatch> VariantLife::takeTurn(LaunchView &view) {
  if (std::abs(view.threads - threads_) > sizeTolerance * threads_) {
    if (!ranking_->awaitsAny() && ++stalled_ >= maxStalled)
      postpone();
    return std::nullopt;
  }
  stalled_ = 0;
  while (const std::optional<size_t> turn = ranking_->takeTurn()) {
    if (std::optional<Dispatch> dispatch = dispatchOf(*turn, view)) {
      dispatch->watch = contenders_[*turn].watch.get();
      dispatch->watch->arm();
      return dispatch;
    }
    ranking_->withdraw(*turn);
  }
  return std::nullopt;
}

void VariantLife::collectTimes() {
  // Waiting gives a short run a verdict. A hot kernel has launches enough.
  const std::chrono::seconds limit = isHot() ? std::chrono::seconds(0) : backend_.policy.waitLimit;
  for (const size_t i : entrants_) {
    std::optional<double> time;
    if (ranking_->awaits(i) &&
        pollUntil(limit, [&] { return (time = contenders_[i].watch->read()).has_value(); }))
      ranking_->record(i, *time);
  }
  if (const std::optional<size_t> winner = ranking_->winner())
    conclude(*winner);
}

void VariantLife::conclude(size_t winner) {
  const auto timeOf = [&](size_t contender) { return ranking_->timeOf(contender); };
  const bool hadGeneric = std::ranges::count(entrants_, genericKernel) > 0;
  if (!std::isfinite(timeOf(plainForm)) || (hadGeneric && !std::isfinite(timeOf(genericKernel))))
    return postpone();
  if (timeOf(genericKernel) <= timeOf(winner))
    winner = genericKernel;

  std::string times;
  for (const size_t i : entrants_)
    if (std::isfinite(timeOf(i)))
      times += fmt::format("{} {} {:.1f}", times.empty() ? "" : ",", contenders_[i].recipe, timeOf(i) / 1e3);
  log("{}: the form '{}' wins; {} in microseconds:{}", backend_.name, contenders_[winner].recipe,
      backend_.clock.name(), times);

  std::ranges::sort(entrants_, {},
                    [&](size_t i) { return std::tuple(i != winner, timeOf(i), i != genericKernel); });
  const protocol::Verdict earlier{.results = std::exchange(verdict_.results, {})};
  for (const size_t i : entrants_)
    verdict_.results.push_back({contenders_[i].recipe, std::isfinite(timeOf(i)) ? timeOf(i) : 0});
  if (!decideAlike(earlier, verdict_))
    backend_.archive.store(verdict_);

  winner_ = winner;
  fallback_ = verdict_.prefersGenericToPlain() ? genericKernel : plainForm;
  resumeServing(hasUnloadedForms() ? backend_.policy.launchesBeforeContest
                                   : std::max(firstInterval, heat_.launches * intervalGrowth));
}

void VariantLife::postpone() { resumeServing(std::max(firstInterval, 2 * heat_.launches)); }

void VariantLife::resumeServing(uint64_t nextContest) {
  enter(State::Serving);
  ranking_.reset();
  stalled_ = 0;
  nextContest_ = nextContest;
  for (size_t i = 0; i < contenders_.size(); ++i)
    if (i != winner_ && contenders_[i].plan && heat_.launches < nextContest_)
      contenders_[i].plan->releaseMemory();
}

} // namespace hone::runtime
