#include "runtime/life/ranking.h"

#include <algorithm>
#include <cmath>

namespace hone::runtime {

/// A challenger must take at most this part of the first contender's time.
constexpr double margin = 0.95;
/// After two rounds, one whose best time is this far behind another's worst is spared the third.
constexpr double hopeless = 1.25;

std::optional<size_t> Ranking::takeTurn() {
  for (size_t i = 0; i < contenders_.size() && round_ <= rounds; ++i)
    if (Contender &contender = contenders_[i];
        !contender.out && !contender.running && contender.times.size() < round_) {
      contender.running = true;
      return i;
    }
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
  if (std::ranges::any_of(contenders_,
                          [&](const Contender &one) { return !one.out && one.times.size() < round_; }))
    return;
  if (++round_ == rounds) {
    double bar = INFINITY;
    for (const Contender &contender : contenders_)
      bar = contender.out ? bar : std::min(bar, std::ranges::max(contender.times) * hopeless);
    for (Contender &contender : contenders_)
      contender.out = contender.out || std::ranges::min(contender.times) > bar;
  }
  if (std::ranges::count(contenders_, false, &Contender::out) <= 1)
    round_ = rounds + 1;
}

double Ranking::timeOf(size_t contender) const {
  std::vector<double> times = contenders_[contender].times;
  std::ranges::sort(times);
  return times.empty() ? INFINITY : times[times.size() / 2];
}

std::optional<size_t> Ranking::winner() const {
  if (round_ <= rounds)
    return std::nullopt;
  size_t best = 0;
  double least = timeOf(0) * margin;
  // Without a time for the first, nothing is known to beat it.
  for (size_t i = 1; i < contenders_.size() && std::isfinite(least); ++i)
    if (!contenders_[i].out && timeOf(i) < least)
      best = i, least = timeOf(i);
  return best;
}

} // namespace hone::runtime
