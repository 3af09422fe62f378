#include "model/paper_metrics.h"

#include <algorithm>
#include <numeric>

namespace hone::model {

PaperMetrics paperMetrics(const PaperInputs &inputs) {
  const double warps = inputs.warpsPerBlock, blocks = inputs.residentBlocks;
  const double instructions = std::max(inputs.instructions, 1.0);
  return {.efficiency = 1 / (instructions * inputs.threads),
          .utilization = instructions / inputs.regions * ((warps - 1) / 2 + (blocks - 1) * warps)};
}

std::vector<size_t> paretoFront(std::span<const PaperMetrics> points) {
  const auto keyOf = [&](size_t index) {
    return std::pair(points[index].efficiency, points[index].utilization);
  };
  std::vector<size_t> order(points.size()), front;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), keyOf);
  for (const size_t index : order)
    if (front.empty() || points[index].utilization > points[front.back()].utilization ||
        keyOf(index) == keyOf(front.back()))
      front.push_back(index);
  std::ranges::sort(front);
  return front;
}

} // namespace hone::model
