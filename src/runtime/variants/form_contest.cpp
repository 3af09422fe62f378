#include "runtime/variants/form_contest.h"

#include "support/log.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hone::runtime {
namespace {

/// Each contest comes after this many times the launches of the one before, so that all cost next to nothing.
constexpr uint64_t intervalGrowth = 16;
constexpr uint64_t firstInterval = 256;
/// A program with fewer launches would spend them on the losers, in every run.
constexpr uint64_t launchesBeforeContest = 16;
/// Launches that wait for a form to be loaded, or are of no use to the contest.
constexpr unsigned maxStalled = 1024;
/// Times are compared only for launches whose numbers of threads differ by no more than this part.
constexpr double sizeTolerance = 0.02;

double threadsOf(const LaunchView &view) {
  return static_cast<double>(volume(view.launch.config.gridDim)) *
         static_cast<double>(volume(view.launch.config.blockDim));
}

} // namespace

FormContest::FormContest(const VariantSupply &supply, protocol::Variant &variant)
    : supply_(supply), facts_(variant.facts), verdict_(supply, variant),
      lacksTunedForms_(variant.tables.empty()) {
  const std::string &forced = supply.services.form;
  // One without facts is made only for a hot kernel, and has nothing to offer until a form has won.
  const bool hasFacts = !facts_.empty() || !variant.tables.empty();
  if (forced.empty() && (verdict_.order().empty() ? !hasFacts : verdict_.rejectsPlain()))
    champion_ = fallback_ = genericKernel;
  contenders_.emplace_back(supply, protocol::Form{.name = protocol::forms::plain});
  admit({{.name = protocol::forms::generic}});
  admit(std::exchange(variant.forms, {}));

  if (!forced.empty()) {
    hot_ = true;
    lacksTunedForms_ &= protocol::forms::isTuned(forced);
  } else if (verdict_.covers(protocol::forms::generic)) {
    hot_ = true;
    nextContest_ = firstInterval * intervalGrowth;
  } else if (!hasFacts) {
    warmUp();
  } else if (!verdict_.order().empty()) {
    nextContest_ = firstInterval;
  }
}

Choice FormContest::choose(const LaunchView &view, const LoadedVariant &plain) {
  const Services &services = supply_.services;
  heat_.add(view);
  if (!hot_ && heat_.paysForTuning() && Stopwatch::works(services.driver))
    warmUp();
  if (!ranking_ && hot_ && lacksTunedForms_)
    fetchTunedForms(view);
  if (!ranking_ && (heat_.launches >= nextContest_ ||
                    (hasNewcomers_ && (services.eager || heat_.launches >= launchesBeforeContest))))
    begin(view, plain);
  if (ranking_)
    collectTimes();
  const std::optional<Choice> turn = ranking_ ? takeTurn(view, plain) : std::nullopt;
  return turn ? *turn : serve(view, plain);
}

void FormContest::admit(std::vector<protocol::Form> forms) {
  const std::string &forced = supply_.services.form;
  const std::string &wanted = forced.empty() && !verdict_.order().empty() ? verdict_.order().front() : forced;
  for (protocol::Form &form : forms) {
    if (form.name == wanted) {
      champion_ = contenders_.size();
      log("{}: taking the form '{}'", supply_.name, wanted);
    }
    hasNewcomers_ |= forced.empty() && contenders_.size() != genericKernel && !verdict_.covers(form.name);
    contenders_.emplace_back(supply_, std::move(form));
  }
}

/// The generic kernel does not wait for the tuned forms: the program may end before they come.
void FormContest::warmUp() { hot_ = hasNewcomers_ = true; }

void FormContest::fetchTunedForms(const LaunchView &view) {
  std::optional<protocol::Variant> tuned;
  if (!tuning_) {
    const std::string cacheKey = protocol::digestOf(supply_.kernelKey + " tuned " + supply_.services.form);
    tuned = supply_.services.queue.cache().find(cacheKey, facts_);
    if (!tuned)
      tuning_ = supply_.orderTunedForms(facts_, view, cacheKey);
  }
  if (tuning_ && !tuning_->done)
    return;
  if (tuning_)
    tuned = std::move(std::exchange(tuning_, nullptr)->result);
  lacksTunedForms_ = false;
  if (tuned)
    admit(std::move(tuned->forms));
}

void FormContest::begin(const LaunchView &view, const LoadedVariant &plain) {
  const DriverApi &driver = supply_.services.driver;
  // Streams can share a hardware queue, where an event behind this kernel would hold up one that it waits
  // for.
  if (!Stopwatch::works(driver) ||
      (supply_.device.mayWait() && supply_.services.activity.hasSeveralStreams()))
    return postpone();
  entrants_.clear();
  for (size_t i = 0; i < contenders_.size(); ++i)
    if ((i != genericKernel || hot_) && contenders_[i].makeReady(view))
      entrants_.push_back(i);
  // A program without safe points must not keep the variant from being checked against the generic kernel.
  const bool cannotWait = hot_ && !verdict_.covers(protocol::forms::generic);
  if (entrants_.size() + !hot_ < contenders_.size() && !cannotWait)
    return ++stalled_ < maxStalled ? void() : postpone();
  ranking_.emplace(contenders_.size());
  threads_ = threadsOf(view);
  stalled_ = 0;
  // The model does not see spills, and would always favour them.
  for (size_t i = 0; i < contenders_.size(); ++i)
    if (std::ranges::count(entrants_, i) == 0 ||
        (driver.modelledTime && contenders_[i].spillsMoreThan(plain)))
      ranking_->withdraw(i);
}

void FormContest::postpone() {
  ranking_.reset();
  stalled_ = 0;
  hasNewcomers_ = false;
  losersHoldMemory_ = true;
  nextContest_ = std::max(firstInterval, 2 * heat_.launches);
}

void FormContest::collectTimes() {
  const Services &services = supply_.services;
  for (const size_t i : entrants_) {
    std::optional<double> time;
    const auto hasTime = [&] { return (time = contenders_[i].watch.read(services.driver)).has_value(); };
    // Eager mode waits so that a short run gets a verdict. A hot kernel has launches enough.
    if (ranking_->awaits(i) && (hot_ ? hasTime() : services.poll(hasTime)))
      ranking_->record(i, *time);
  }
  if (const auto winner = ranking_->winner())
    conclude(*winner);
}

void FormContest::conclude(size_t winner) {
  const auto timeOf = [&](size_t contender) { return ranking_->timeOf(contender); };
  const bool hadGeneric = std::ranges::count(entrants_, genericKernel) > 0;
  if (!std::isfinite(timeOf(plainForm)) || (hadGeneric && !std::isfinite(timeOf(genericKernel))))
    return postpone();
  if (timeOf(genericKernel) <= timeOf(winner))
    winner = genericKernel;
  std::string times;
  for (const size_t i : entrants_)
    if (std::isfinite(timeOf(i)))
      times += fmt::format("{} {} {:.1f}", times.empty() ? "" : ",", contenders_[i].name(), timeOf(i) / 1e3);
  log("{}: the form '{}' wins; {} in microseconds:{}", supply_.name, contenders_[winner].name(),
      clockOf(supply_.services.driver), times);

  std::ranges::sort(entrants_, {},
                    [&](size_t i) { return std::tuple(i != winner, timeOf(i), i != genericKernel); });
  std::vector<protocol::Form> order;
  order.reserve(entrants_.size());
  for (const size_t i : entrants_)
    order.push_back({.name = contenders_[i].name(), .nanoseconds = std::isfinite(timeOf(i)) ? timeOf(i) : 0});
  verdict_.replace(std::move(order));
  champion_ = winner;
  fallback_ = verdict_.rejectsPlain() ? genericKernel : plainForm;
  ranking_.reset();
  hasNewcomers_ = entrants_.size() + !hot_ < contenders_.size();
  losersHoldMemory_ = true;
  nextContest_ = std::max(firstInterval, heat_.launches * intervalGrowth);
}

std::optional<Choice> FormContest::takeTurn(const LaunchView &view, const LoadedVariant &plain) {
  if (std::abs(threadsOf(view) - threads_) > sizeTolerance * threads_) {
    if (!ranking_->awaitsAny() && ++stalled_ >= maxStalled)
      postpone();
    return std::nullopt;
  }
  stalled_ = 0;
  while (const auto turn = ranking_->takeTurn()) {
    if (std::optional<Choice> choice = contenders_[*turn].choiceFor(view, plain)) {
      choice->watch = &contenders_[*turn].watch;
      choice->watch->arm();
      return choice;
    }
    ranking_->withdraw(*turn);
  }
  return std::nullopt;
}

Choice FormContest::serve(const LaunchView &view, const LoadedVariant &plain) {
  Contender &champion = contenders_[champion_];
  if (!ranking_ && !hasNewcomers_ && heat_.launches < nextContest_ && std::exchange(losersHoldMemory_, false))
    for (Contender &contender : contenders_)
      if (&contender != &champion)
        contender.releaseMemory();
  champion.makeReady(view);
  const std::optional<Choice> choice = champion.choiceFor(view, plain);
  return choice ? *choice : *contenders_[fallback_].choiceFor(view, plain);
}

} // namespace hone::runtime
