#include "jit/shortlist.h"

#include <algorithm>

namespace hone::jit {

/// Each costs a load and up to three of the program's launches.
constexpr size_t maxKept = 4;
/// This is less than the contest asks for. The estimate may have the wrong limiter, which hides most of a
/// gain.
constexpr double leastGain = 1.005;
/// The clock tells no smaller gain.
constexpr double leastNanoseconds = 2000;

std::vector<size_t> shortlist(const model::Demands &plain, std::span<const model::Demands> proposals) {
  // No form shortens the launch itself.
  const auto timeOf = [](const model::Demands &demands) {
    return model::predictNanoseconds(demands) - demands[model::Limiter::Launch];
  };
  std::vector<size_t> kept;
  for (size_t index = 0; index < proposals.size(); ++index)
    if (timeOf(proposals[index]) * leastGain < timeOf(plain))
      kept.push_back(index);
  std::ranges::sort(kept, {}, [&](size_t index) { return std::pair(timeOf(proposals[index]), index); });
  kept.resize(std::min(kept.size(), maxKept));
  std::ranges::sort(kept);
  return kept;
}

bool isSureGain(double plainNanoseconds, double nanoseconds) {
  constexpr double margin = 0.8;
  return nanoseconds <= std::min(plainNanoseconds * margin, plainNanoseconds - leastNanoseconds);
}

std::optional<size_t> favouriteOf(const model::Demands &plain, std::span<const model::Demands> proposals) {
  // More than a contest asks for, as an estimate is less sure than a time.
  constexpr double margin = 0.9;
  const auto best = std::ranges::min_element(proposals, {}, model::predictNanoseconds);
  const double time = model::predictNanoseconds(plain);
  if (best == proposals.end() ||
      model::predictNanoseconds(*best) > std::min(time * margin, time - leastNanoseconds))
    return std::nullopt;
  return best - proposals.begin();
}

} // namespace hone::jit
