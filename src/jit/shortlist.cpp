#include "jit/shortlist.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace hone::jit {

/// Each costs a load and up to three of the program's launches.
constexpr size_t maxKept = 4;
/// This is less than the contest asks for. The estimate may have the wrong limiter, which hides most of a
/// gain.
constexpr double leastGain = 1.005;
/// The clock tells no smaller gain.
constexpr double leastNanoseconds = 2000;

std::vector<size_t> shortlist(const model::Demands &plain, std::span<const Contender> proposals) {
  // No form shortens the launch itself.
  const auto timeOf = [](const model::Demands &demands) {
    return model::predictNanoseconds(demands) - demands[model::Limiter::Launch];
  };
  std::vector<size_t> order(proposals.size()), kept;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](size_t index) { return std::pair(timeOf(proposals[index].demands), index); });
  std::map<std::string_view, size_t> counts;
  for (const size_t index : order) {
    const auto &[demands, kind, isUnsure] = proposals[index];
    size_t &count = counts[kind];
    const bool gains = timeOf(demands) * leastGain < timeOf(plain);
    // A second of its kind must be among the best of all.
    if (kind.empty() ? gains && count < maxKept
        : count == 0 ? gains || isUnsure
                     : gains && count < 2 && kept.size() < maxKept) {
      kept.push_back(index);
      ++count;
    }
  }
  std::ranges::sort(kept);
  return kept;
}

bool isSureGain(double plainNanoseconds, double nanoseconds) {
  constexpr double margin = 0.8;
  return nanoseconds <= std::min(plainNanoseconds * margin, plainNanoseconds - leastNanoseconds);
}

std::optional<size_t> favouriteOf(const model::Demands &plain, std::span<const Contender> proposals) {
  // More than a contest asks for, as an estimate is less sure than a time.
  constexpr double margin = 0.9;
  const auto timeOf = [](const Contender &one) {
    return one.isUnsure ? INFINITY : model::predictNanoseconds(one.demands);
  };
  const auto best = std::ranges::min_element(proposals, {}, timeOf);
  const double time = model::predictNanoseconds(plain);
  if (best == proposals.end() || timeOf(*best) > std::min(time * margin, time - leastNanoseconds))
    return std::nullopt;
  return best - proposals.begin();
}

} // namespace hone::jit
