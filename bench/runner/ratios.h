#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace hone::bench {

/// By program: nvcc's figure divided by another build's.
using Ratios = std::map<std::string, double>;

/// What a part has recorded for each program; empty if it has not run.
nlohmann::json resultsOf(const nlohmann::json &results, const char *part);

/// The figure `measure` of a build, or with no measure the median of its samples.
std::optional<double> figureOf(const nlohmann::json &program, const std::string &build,
                               const char *measure = nullptr);

Ratios ratiosOf(const nlohmann::json &programs, const std::string &build, const char *measure = nullptr);

double geometricMeanOf(const Ratios &ratios);

bool ranOnGpu(const nlohmann::json &results);

} // namespace hone::bench
