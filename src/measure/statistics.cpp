#include "measure/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone::measure {
namespace {

/// Less the mean rank; equal values share theirs.
std::vector<double> centredRanks(const std::vector<double> &values) {
  std::vector<double> ranks;
  for (const double value : values) {
    double rank = 0;
    for (const double other : values)
      rank += (value > other) - (value < other);
    ranks.push_back(rank / 2);
  }
  return ranks;
}

double dot(const std::vector<double> &first, const std::vector<double> &second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

} // namespace

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(values.at(below), values[std::min(below + 1, values.size() - 1)],
                   position - std::floor(position));
}

double spread(const std::vector<double> &values) {
  const double middle = median(values);
  return middle == 0 ? 0 : (quantile(values, 0.75) - quantile(values, 0.25)) / middle;
}

double geometricMean(const std::vector<double> &values) {
  double logarithms = 0;
  for (const double value : values)
    logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

double rankCorrelation(const std::vector<double> &first, const std::vector<double> &second) {
  const std::vector<double> a = centredRanks(first), b = centredRanks(second);
  const double scale = std::sqrt(dot(a, a) * dot(b, b));
  return scale == 0 ? 0 : dot(a, b) / scale;
}

} // namespace hone::measure
