#pragma once

#include "measure/trial.h"

namespace hone {

/// Where `other`'s status or stdout first departs from that of the reference's runs; empty if nowhere.
/// Numbers are passed over in lines that differ between those runs, as times do.
std::string describeDifference(const std::vector<Outcome> &references, const Outcome &other,
                               std::string_view whose = "nvcc's");

} // namespace hone
