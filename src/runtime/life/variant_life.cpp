#include "runtime/life/variant_life.h"

#include "protocol/naming.h"
#include "support/error.h"
#include "support/log.h"

#include <cassert>

namespace hone::runtime {
namespace {

using State = VariantLife::State;

/// Each contest comes after this many times the launches of the one before, so that all cost next to nothing.
constexpr uint64_t intervalGrowth = 16;
constexpr uint64_t firstInterval = 256;
/// A contest is put off after this many launches that wait for a load, or have another size.
constexpr uint64_t maxStalled = 1024;
/// A run spends the time of one in so many launches on checks and trials.
constexpr uint64_t launchesPerTrial = 32;
/// In launches: the form's run on copies, and the copies and their comparison.
constexpr double costOfCheck = 2;
constexpr size_t plainForm = Contenders::plainForm, genericKernel = Contenders::genericKernel;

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

const Heat &VariantLife::want(LaunchView &view) {
  if (!wish_ && backend_.policy.wishes() && tuning_ != Tuning::Done)
    wish_ = backend_.compiler.wishFor(view);
  demand_.add(view);
  return demand_;
}

std::optional<protocol::Wish> VariantLife::wish() const {
  if (!wish_ || state_ == State::Retired || tuning_ == Tuning::Done ||
      (tuning_ == Tuning::Compiling && compile_->done))
    return std::nullopt;
  protocol::Wish wish = *wish_;
  wish.request.assumed = assumed();
  wish.launches = demand_.launches;
  return wish;
}

void VariantLife::startCompile(protocol::Round round, protocol::Assumptions assumed, const LaunchView &view) {
  compile_ = backend_.compiler.compile(round, std::move(assumed), view);
  if (backend_.policy.waitsForCompiler)
    compile_->done.wait(false);
}

void VariantLife::compile(const LaunchView &view, protocol::TableBytes snapshot) {
  variant_.assumed.tables = std::move(snapshot);
  startCompile(protocol::Round::First, assumed(), view);
  enter(State::Compiling);
  collect();
}

void VariantLife::adopt(protocol::Variant cached) {
  if (cached.forms.empty())
    log("{}: {}", backend_.name, cached.refusal);
  else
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
  if (variant.assumed.facts != assumed().facts || variant.extents.size() != assumed().facts.size() ||
      variant.forms.empty() || variant.forms.front().plan.kernels.empty())
    return enter(State::Retired);
  variant_ = std::move(variant);
  std::vector<protocol::Form> forms = std::exchange(variant_.forms, {});
  plainRegisters_ = forms.front().plan.kernels.front().registers;
  forms.insert(forms.begin() + genericKernel, {protocol::genericName, {}});
  contenders_.add(forms);
  enter(State::Loading);
}

bool VariantLife::load() {
  if (state_ != State::Loading || !contenders_.load(plainForm))
    return false;
  if (contenders_.hasFailed(plainForm)) {
    enter(State::Retired);
    return true;
  }
  log("{}: loaded {} ({} registers) for {}", backend_.name,
      protocol::identifyEntry(variant_.label.entryName).variant, plainRegisters_, variant_.label.assumes);
  startServing();
  return true;
}

void VariantLife::startServing() {
  const Policy &policy = backend_.policy;
  enter(State::Serving);
  backend_.device.noteChange();
  verdict_ = backend_.archive.findVerdict(assumed()).value_or(protocol::Verdict{variant_.label, assumed()});
  spent_ = verdict_.debt;
  if (!policy.form.empty()) {
    tuning_ = Tuning::Done;
    // A variant that was made for a recipe has no other form, and lacks that one if it was refused.
    setWinner(policy.form == protocol::genericName                                 ? genericKernel
              : !policy.recipe().empty() && contenders_.size() > genericKernel + 1 ? genericKernel + 1
                                                                                   : plainForm);
    return;
  }

  // A variant that assumes nothing is made only for its forms, and has nothing to offer until one is expected
  // to win.
  const bool assumesNothing = assumed().facts.empty() && assumed().tables.empty();
  if (verdict_.results.empty() ? assumesNothing : verdict_.prefersGenericToPlain())
    winner_ = fallback_ = genericKernel;
  if (verdict_.covers(protocol::genericName)) {
    tuning_ = Tuning::Wanted;
    nextContest_ = firstInterval * intervalGrowth;
  } else if (assumesNothing || policy.tunesAtOnce || !policy.compiles ||
             (policy.guesses && backend_.archive.findTunedForms(assumed()))) {
    becomeHot();
  } else if (!verdict_.results.empty()) {
    nextContest_ = firstInterval;
  }
  // However few launches the program makes, each run then takes its contest a step further.
  if (verdict_.unfinished.launches != 0 ||
      (variant_.expectedLaunches != 0 && verdict_.results.empty() && isHot()))
    nextContest_ = 0;
  consultVerdict(genericKernel);
}

void VariantLife::setWinner(size_t winner) {
  if (winner != plainForm)
    log("{}: taking the form '{}'", backend_.name, contenders_.recipeOf(winner));
  winner_ = winner;
  backend_.device.noteChange();
}

/// For the contenders from `first` on: the last winner is the winner, and one never timed calls for a
/// contest.
void VariantLife::consultVerdict(size_t first) {
  for (size_t i = first; i < contenders_.size(); ++i) {
    const std::string &recipe = contenders_.recipeOf(i);
    if (verdict_.covers(recipe) ? verdict_.placeOf(recipe) == 0 : i == contenders_.favourite())
      setWinner(i);
    if (!verdict_.covers(recipe) && i != genericKernel)
      nextContest_ = std::min(nextContest_, backend_.policy.launchesBeforeContest);
  }
}

/// The generic kernel is timed without waiting for the tuned forms: the program may end before they come.
void VariantLife::becomeHot() {
  tuning_ = Tuning::Wanted;
  nextContest_ = std::min(nextContest_, backend_.policy.launchesBeforeContest);
}

void VariantLife::fetchTunedForms(const LaunchView &view) {
  if (tuning_ == Tuning::Wanted) {
    if (std::optional<protocol::TunedForms> cached = backend_.archive.findTunedForms(assumed());
        cached || !backend_.policy.compiles)
      compile_ = std::make_shared<CompileResult>(
          protocol::Variant{.forms = std::move(cached).value_or(protocol::TunedForms()).forms}, true);
    else
      startCompile(protocol::Round::Tuning, assumed(), view);
    tuning_ = Tuning::Compiling;
  }
  // They wait for the next contest.
  if (tuning_ != Tuning::Compiling || !compile_->done || state_ == State::Timing)
    return;
  const size_t first = contenders_.size();
  if (std::optional<protocol::Variant> tuned = std::move(std::exchange(compile_, nullptr)->variant))
    contenders_.add(tuned->forms);
  consultVerdict(first);
  tuning_ = Tuning::Done;
}

bool VariantLife::settle() {
  contenders_.collectChecks();
  if (timedInCheck_ && !contenders_.isBeingChecked())
    concludeFromCheck();
  if (contenders_.takeNews())
    backend_.archive.store(verdict_);
  if (contest_)
    contest_->collectTimes();
  if (contest_ && contest_->isOver())
    conclude();
  return contenders_.isBeingChecked() || (contest_ && contest_->awaitsAny());
}

void VariantLife::save() {
  const bool wantsContest =
      state_ != State::Serving || (nextContest_ <= backend_.policy.launchesBeforeContest);
  if (!isLoaded() || heat_.launches == 0 || !wantsContest || !backend_.policy.rationsTrials ||
      !backend_.policy.times || !backend_.clock.runs())
    return;
  if (contest_)
    verdict_.unfinished = contest_->progress();
  verdict_.unfinished.launches = heat_.launches;
  // Half of what the winner gains may go to finding a better one.
  const double earned =
      static_cast<double>(heat_.launches) * (1.0 / launchesPerTrial + (verdict_.gain() - 1) / 2);
  verdict_.debt = std::max(spending() - earned, 0.0);
  backend_.archive.store(verdict_);
}

std::optional<Dispatch> VariantLife::serve(LaunchView &view) {
  if (!isLoaded())
    return std::nullopt;
  want(view);
  heat_.add(view);
  // Until a check has ended, its form is of no use.
  if (backend_.policy.checks == Checks::Always || (state_ != State::Gathering && !view.isInGraph))
    contenders_.awaitChecks();
  settle();
  advanceTuning(view);

  std::optional<Dispatch> dispatch;
  if (state_ == State::Gathering && !view.isInGraph)
    dispatch = gather(view);
  if (state_ == State::Timing && !view.isInGraph)
    dispatch = takeTurn(view);
  if (backend_.device.isRetired())
    return std::nullopt;
  if (!dispatch)
    dispatch = serveByWinner(view);
  if (dispatch && dispatch->check && dispatch->check->shadows()) {
    spent_ += costOfCheck;
    hasTakenStep_ = true;
  }
  view.limitRepeats(launchesUntilNextStep());
  return dispatch;
}

void VariantLife::advanceTuning(LaunchView &view) {
  const Policy &policy = backend_.policy;
  if (!isHot() && heat_.paysForTuning() && backend_.clock.runs())
    becomeHot();
  fetchTunedForms(view);
  if (state_ == State::Serving && heat_.launches >= nextContest_ && policy.times)
    enter(State::Gathering);
  if (state_ == State::Serving && std::exchange(hasMemoryToRelease_, false))
    for (size_t i = 0; i < contenders_.size(); ++i)
      if (i != winner_)
        contenders_.releaseMemory(i, view);
}

std::optional<Dispatch> VariantLife::serveByWinner(LaunchView &view) {
  const Policy &policy = backend_.policy;
  size_t first = winner_;
  // With no contest to pick one, each form has its turn at being verified.
  if (policy.checks == Checks::Always && policy.form.empty()) {
    first = (heat_.launches - 1) % (contenders_.size() - 1);
    first += first >= genericKernel;
  }
  for (const size_t index : {first, fallback_})
    if (std::optional<Dispatch> dispatch = contenders_.dispatch(index, view)) {
      if (index == genericKernel)
        view.whyGeneric = !policy.form.empty()       ? "HONE_FORM asks for that"
                          : verdict_.results.empty() ? "no fact would help, and no form is expected to"
                                                     : "it has been timed as faster than its variant";
      return dispatch;
    } else if (contenders_.isBeingChecked()) {
      break;
    }
  return std::nullopt;
}

/// How many launches need not be looked at.
uint64_t VariantLife::launchesUntilNextStep() const {
  if (contenders_.isBeingChecked() || hasMemoryToRelease_)
    return 0;
  if (state_ != State::Serving)
    return canAfford(contest_ ? 0 : costOfCheck) || (contest_ && contest_->awaitsAny())
               ? 0
               : launchesPerTrial - 1;
  uint64_t launches = tuning_ == Tuning::Compiling        ? launchesPerTrial
                      : isHot() || !backend_.clock.runs() ? UINT64_MAX
                                                          : heat_.untilTuning();
  if (backend_.policy.times)
    launches = std::min(launches, nextContest_ - std::min(nextContest_, heat_.launches));
  return launches - (launches != 0);
}

/// A run may take one step, however short it is, unless earlier ones have yet to pay for theirs.
bool VariantLife::canAfford(double cost) const {
  // A run that has outlasted the one before is likely to go on for much longer.
  constexpr uint64_t growth = 8;
  const uint64_t expected =
      verdict_.unfinished.launches ? verdict_.unfinished.launches : variant_.expectedLaunches;
  const uint64_t launches = heat_.launches <= expected ? expected : growth * heat_.launches;
  return !backend_.policy.rationsTrials || (!hasTakenStep_ && (verdict_.debt == 0 || needsDuel())) ||
         spending() + cost <= static_cast<double>(launches) / launchesPerTrial;
}

void VariantLife::timeCheck(Dispatch &check) {
  timedInCheck_ = winner_;
  check.watch = &contenders_.watchOf(winner_);
  check.genericWatch = &contenders_.watchOf(genericKernel);
  check.watch->arm();
  check.genericWatch->arm();
}

/// A form that is far ahead in its check, where it runs first and so warms the caches for the generic kernel,
/// needs no duel.
void VariantLife::concludeFromCheck() {
  assert(timedInCheck_);
  const size_t form = *timedInCheck_;
  timedInCheck_.reset();
  const double time = contenders_.watchOf(form).read().value_or(INFINITY),
               generic = contenders_.watchOf(genericKernel).read().value_or(INFINITY);
  if (state_ != State::Gathering || !contenders_.hasPassed(form) || !std::isfinite(generic) ||
      generic < time * Ranking::hopeless + backend_.clock.resolution())
    return;
  log("{}: the form '{}' wins in its check; {} in microseconds: {:.1f} for {:.1f}", backend_.name,
      contenders_.recipeOf(form), backend_.clock.name(), time / 1e3, generic / 1e3);
  decide(form, {{contenders_.recipeOf(form), time}, {protocol::genericName, generic}});
}

/// Returns a launch that checks an entrant, while there are such.
std::optional<Dispatch> VariantLife::gather(LaunchView &view) {
  if (!backend_.clock.runs() || !backend_.device.mayBeTimed()) {
    postpone();
    return std::nullopt;
  }
  std::vector<size_t> entrants;
  const bool isDuel = needsDuel();
  for (size_t i = 0; i < contenders_.size(); ++i)
    if ((i != genericKernel || isHot()) &&
        (!isDuel || i == genericKernel || i == winner_ || i == contenders_.favourite()) &&
        contenders_.load(i))
      entrants.push_back(i);
  isPartial_ = entrants.size() + !isHot() < contenders_.size();
  // A program without safe points must not keep the variant from being timed against the generic kernel.
  if (isPartial_ && (!isHot() || verdict_.covers(protocol::genericName))) {
    stalled_ += view.launches;
    if (stalled_ >= maxStalled)
      postpone();
    return std::nullopt;
  }

  if (!backend_.policy.tunesAtOnce) {
    std::ranges::partition(entrants, [&](size_t i) { return i == winner_; });
    for (const size_t i : entrants)
      if (contenders_.needsCheck(i) && (i == winner_ || canAfford(costOfCheck)))
        if (std::optional<Dispatch> dispatch = contenders_.dispatch(i, view)) {
          if (isDuel && i == winner_ && dispatch->check && dispatch->check->shadows())
            timeCheck(*dispatch);
          return dispatch;
        }
    contenders_.awaitChecks();
    const auto needsCheck = [&](size_t i) { return contenders_.needsCheck(i); };
    if (settle() || state_ != State::Gathering ||
        (std::ranges::any_of(entrants, needsCheck) &&
         !(canAfford(costOfCheck) && backend_.device.canCheck())))
      return std::nullopt;
    std::ranges::sort(entrants);
  }
  enter(State::Timing);
  contest_.emplace(backend_, contenders_, std::move(entrants), view.threads, verdict_.unfinished);
  stalled_ = 0;
  if (backend_.policy.tunesAtOnce && backend_.device.canCheck()) {
    contest_->runAside(view);
    settle();
  }
  return std::nullopt;
}

std::optional<Dispatch> VariantLife::takeTurn(LaunchView &view) {
  assert(contest_);
  // A trial straight after a wait would also time the host's launch, so the winner goes first.
  const bool hasWaited = !contest_->nextTurn() && contest_->awaitTimes();
  std::optional<Dispatch> dispatch;
  if (!contest_->suits(view)) {
    stalled_ += contest_->awaitsAny() ? 0 : view.launches;
    if (stalled_ >= maxStalled) {
      postpone();
      return std::nullopt;
    }
  } else if (const bool isFree = contest_->nextTurn() == winner_; !hasWaited && (isFree || canAfford(0))) {
    stalled_ = 0;
    dispatch = contest_->takeTurn(view);
    hasTakenStep_ |= dispatch && !isFree;
  }
  if (contest_->isOver())
    conclude();
  return dispatch;
}

void VariantLife::conclude() {
  assert(contest_);
  const std::optional<size_t> winner = contest_->winner();
  if (!winner)
    return postpone();
  log("{}: the form '{}' wins; {} in microseconds:{}", backend_.name, contenders_.recipeOf(*winner),
      backend_.clock.name(), contest_->describeTimes());
  decide(*winner, contest_->results(*winner));
}

void VariantLife::decide(size_t winner, std::vector<protocol::Verdict::Result> results) {
  const protocol::Verdict earlier{.results = std::exchange(verdict_.results, std::move(results))};
  if (std::exchange(verdict_.unfinished, {}).launches != 0 || !decideAlike(earlier, verdict_))
    backend_.archive.store(verdict_);
  winner_ = winner;
  fallback_ = verdict_.prefersGenericToPlain() ? genericKernel : plainForm;
  backend_.device.noteChange();
  resumeServing(isPartial_ ? backend_.policy.launchesBeforeContest
                           : std::max(firstInterval, heat_.launches * intervalGrowth));
}

void VariantLife::postpone() { resumeServing(std::max(firstInterval, 2 * heat_.launches)); }

void VariantLife::resumeServing(uint64_t nextContest) {
  enter(State::Serving);
  spent_ = spending();
  contest_.reset();
  stalled_ = 0;
  nextContest_ = nextContest;
  hasMemoryToRelease_ = heat_.launches < nextContest_;
}

} // namespace hone::runtime
