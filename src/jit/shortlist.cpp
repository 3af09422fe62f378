#include "jit/shortlist.h"

#include <algorithm>

namespace hone::jit {

/// Each costs a load and up to three of the program's launches.
constexpr size_t maxKept = 4;
/// The clock would not tell a smaller gain from noise.
constexpr double leastGain = 1.02;

std::vector<size_t> shortlist(const model::PaperMetrics &plain,
                              std::span<const model::PaperMetrics> proposals) {
  std::vector<model::PaperMetrics> points(proposals.begin(), proposals.end());
  points.push_back({plain.efficiency * leastGain, plain.utilization * leastGain});
  std::vector<size_t> front = model::paretoFront(points);
  std::erase(front, proposals.size());

  // The metrics cannot say which of the two matters, so both ends of the front stay.
  std::ranges::sort(front, {}, [&](size_t index) { return points[index].efficiency; });
  if (front.size() > maxKept)
    front.erase(front.begin() + maxKept / 2, front.end() - maxKept / 2);
  std::ranges::sort(front);
  return front;
}

} // namespace hone::jit
