#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace hone::bench {

/// The results as Markdown.
std::string summarize(const nlohmann::json &results);

/// SVG of each program's GPU time, or else its modelled time, against nvcc's. Empty if there are neither.
std::string drawChart(const nlohmann::json &results);

} // namespace hone::bench
