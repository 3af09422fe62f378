#include "runtime/life/contest.h"

#include <fmt/format.h>
#include <utility>

namespace hone::runtime {
namespace {

constexpr size_t plainForm = Contenders::plainForm, genericKernel = Contenders::genericKernel;

bool areAlike(double threads, double others) {
  constexpr double tolerance = 0.02;
  return std::abs(threads - others) <= tolerance * others;
}

/// Events see only the device. These are what a desktop's processor takes for the guard, for a question to
/// the driver and for a copy's call.
double hostTimeOf(const Dispatch &dispatch, const LaunchView &view) {
  constexpr double guard = 100, question = 50, copy = 2000;
  return dispatch.kernelCount == 0 ? 0
                                   : guard + question * static_cast<double>(view.memory.reliances().size()) +
                                         copy * static_cast<double>(dispatch.copies.size());
}

} // namespace

Contest::Contest(const Backend &backend, Contenders &contenders, std::vector<size_t> entrants, double threads,
                 const protocol::Verdict::Unfinished &earlier)
    : backend_(backend), contenders_(contenders), entrants_(std::move(entrants)), threads_(threads),
      ranking_(contenders.size(), isEntrant(contenders.favourite()) ? contenders.favourite() : plainForm,
               backend.clock.resolution()),
      hostNanoseconds_(contenders.size()) {
  for (size_t i = 0; i < contenders.size(); ++i)
    if (!isEntrant(i))
      ranking_.withdraw(i);
    else if (const auto times = earlier.times.find(contenders.recipeOf(i));
             times != earlier.times.end() && areAlike(threads, earlier.threads))
      for (const double time : times->second)
        ranking_.record(i, time);
}

bool Contest::suits(const LaunchView &view) const { return areAlike(view.threads, threads_); }

std::optional<Dispatch> Contest::takeTurn(LaunchView &view) {
  while (const std::optional<size_t> turn = ranking_.nextTurn()) {
    std::optional<Dispatch> dispatch = contenders_.dispatch(*turn, view);
    if (!dispatch) {
      ranking_.withdraw(*turn);
      continue;
    }
    if (!dispatch->check) {
      ranking_.start(*turn);
      hostNanoseconds_[*turn] = hostTimeOf(*dispatch, view);
      dispatch->watch = &contenders_.watchOf(*turn);
      dispatch->watch->arm();
      hasAwaited_ = false;
    }
    return dispatch;
  }
  return std::nullopt;
}

void Contest::runAside(LaunchView &view) {
  bool hasRun = false;
  while (const std::optional<size_t> turn = ranking_.nextTurn()) {
    Stopwatch &watch = contenders_.watchOf(*turn);
    watch.arm();
    if (contenders_.runAside(*turn, view, &watch)) {
      hasRun = true;
      contenders_.collectChecks();
      const Dispatch dispatch = contenders_.dispatch(*turn, view).value_or(Dispatch());
      ranking_.record(*turn, watch.read().value_or(INFINITY) + hostTimeOf(dispatch, view));
    } else if (hasRun && !backend_.device.isRetired()) {
      ranking_.withdraw(*turn);
    } else {
      return;
    }
  }
}

void Contest::collectTimes() {
  for (const size_t i : entrants_)
    if (const auto time = ranking_.awaits(i) ? contenders_.watchOf(i).read() : std::nullopt)
      ranking_.record(i, timesOfRun_.emplace_back(*time + hostNanoseconds_[i]));
}

double Contest::cost() const {
  double fastest = INFINITY, cost = 0;
  for (const size_t i : entrants_) {
    fastest = std::min(fastest, ranking_.timeOf(i));
    cost += ranking_.awaits(i);
  }
  for (const double time : timesOfRun_)
    cost += std::isfinite(time) ? std::max(time / fastest - 1, 0.0) : 1;
  return cost;
}

bool Contest::awaitTimes() {
  collectTimes();
  return awaitsAny() && !std::exchange(hasAwaited_, true) && backend_.device.await([&] {
    collectTimes();
    return !awaitsAny();
  });
}

std::optional<size_t> Contest::winner() const {
  // The generic kernel needs no clear gain, as nothing may be slower than it. But a tie changes nothing.
  constexpr double tie = 0.99;
  const size_t best = ranking_.winner().value_or(plainForm);
  const double generic = ranking_.timeOf(genericKernel);
  if (!std::isfinite(ranking_.timeOf(best)) || (isEntrant(genericKernel) && !std::isfinite(generic)))
    return std::nullopt;
  return generic < tie * ranking_.timeOf(best) ? genericKernel : best;
}

std::vector<protocol::Verdict::Result> Contest::results(size_t winner) const {
  std::vector<size_t> order = entrants_;
  std::ranges::sort(
      order, {}, [&](size_t i) { return std::tuple(i != winner, ranking_.timeOf(i), i != genericKernel); });
  std::vector<protocol::Verdict::Result> results;
  results.reserve(order.size());
  for (const size_t i : order)
    results.push_back({contenders_.recipeOf(i), std::isfinite(ranking_.timeOf(i)) ? ranking_.timeOf(i) : 0});
  return results;
}

std::string Contest::describeTimes() const {
  std::string times;
  for (const size_t i : entrants_)
    if (const double time = ranking_.timeOf(i); std::isfinite(time))
      times += fmt::format("{} {} {:.1f}", times.empty() ? "" : ",", contenders_.recipeOf(i), time / 1e3);
  return times;
}

protocol::Verdict::Unfinished Contest::progress() const {
  protocol::Verdict::Unfinished progress{threads_};
  for (const size_t i : entrants_)
    std::ranges::copy_if(ranking_.timesOf(i), std::back_inserter(progress.times[contenders_.recipeOf(i)]),
                         [](double time) { return std::isfinite(time); });
  return progress;
}

} // namespace hone::runtime
