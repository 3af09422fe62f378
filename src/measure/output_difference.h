#pragma once

#include "measure/trial.h"

#include <functional>

namespace hone::measure {

/// Where `other`'s status or stdout first departs from that of the reference's runs; empty if nowhere.
/// Numbers are passed over in lines that differ between those runs, as times do.
std::string describeDifference(const std::vector<Outcome> &references, const Outcome &other,
                               std::string_view whose = "nvcc's");

/// The same, but first adds a few runs to `references` if that may show the line to vary.
std::string describeLastingDifference(std::vector<Outcome> &references,
                                      const std::function<Outcome()> &runReference, const Outcome &other,
                                      std::string_view whose = "nvcc's");

} // namespace hone::measure
