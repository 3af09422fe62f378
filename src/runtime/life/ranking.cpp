#include "runtime/life/ranking.h"

#include <algorithm>
#include <cmath>

namespace hone::runtime {

/// A challenger must take at most this part of the incumbent's time.
constexpr double margin = 0.95;

std::optional<size_t> Ranking::nextTurn() const {
  for (size_t i = 0; i < contenders_.size() && round_ <= rounds_; ++i)
    if (const Contender &contender = contenders_[i];
        !contender.out && !contender.running && contender.times.size() < round_)
      return i;
  return std::nullopt;
}

bool Ranking::awaitsAny() const { return std::ranges::any_of(contenders_, &Contender::running); }

void Ranking::record(size_t contender, double time) {
  contenders_[contender].running = false;
  contenders_[contender].times.push_back(time);
  advance();
}

void Ranking::withdraw(size_t contender) {
  contenders_[contender] = {.out = true};
  advance();
}

void Ranking::advance() {
  const auto hasTime = [&](const Contender &one) { return one.out || one.times.size() >= round_; };
  while (round_ <= rounds_ && std::ranges::all_of(contenders_, hasTime)) {
    if (++round_ == maxRounds) {
      double bar = INFINITY;
      for (const Contender &contender : contenders_)
        bar = contender.out ? bar : std::min(bar, std::ranges::max(contender.times) * hopeless);
      for (Contender &contender : contenders_)
        contender.out = contender.out || std::ranges::min(contender.times) > bar;
    }
    if (std::ranges::count(contenders_, false, &Contender::out) <= 1)
      round_ = rounds_ + 1;
  }
}

/// A disturbance only ever adds time, so the slowest sample says nothing.
double Ranking::spreadOf(size_t contender) const {
  return timeOf(contender) - std::ranges::min(timesOf(contender));
}

double Ranking::timeOf(size_t contender) const {
  std::vector<double> times = contenders_[contender].times;
  std::ranges::sort(times);
  return times.empty() ? INFINITY : times[times.size() / 2];
}

std::optional<size_t> Ranking::winner() const {
  if (round_ <= rounds_)
    return std::nullopt;
  size_t best = incumbent_;
  const double bar = timeOf(incumbent_);
  // Without a time for the incumbent, nothing is known to beat it.
  for (size_t i = 0; i < contenders_.size() && std::isfinite(bar); ++i)
    if (const double time = timeOf(i); !contenders_[i].out && time < std::min(bar * margin, timeOf(best)) &&
                                       bar - time > std::max(resolution_, spreadOf(i) + spreadOf(incumbent_)))
      best = i;
  return best;
}

} // namespace hone::runtime
