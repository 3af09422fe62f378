#pragma once

#include <vector>

namespace hone::measure {

/// Between the two nearest values. There must be at least one.
double quantile(std::vector<double> values, double fraction);

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// The distance between the quartiles, as a fraction of the median.
double spread(const std::vector<double> &values);

double geometricMean(const std::vector<double> &values);

/// Spearman's: 1 if both lists order their items alike, -1 if in reverse, and 0 if either is constant.
double rankCorrelation(const std::vector<double> &first, const std::vector<double> &second);

} // namespace hone::measure
