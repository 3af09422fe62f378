#include "ratios.h"

#include "measure/statistics.h"
#include "report/report.h"

namespace hone::bench {

using Json = nlohmann::json;

Json resultsOf(const Json &results, const char *part) {
  return results.at("parts").contains(part) ? results.at("parts").at(part).at("results") : Json::object();
}

std::optional<double> figureOf(const Json &program, const std::string &build, const char *measure) {
  if (!program.contains(build))
    return std::nullopt;
  return measure ? program.at(build).at(measure).get<double>() : measure::median(program.at(build));
}

Ratios ratiosOf(const Json &programs, const std::string &build, const char *measure) {
  Ratios ratios;
  for (const auto &[name, program] : programs.items()) {
    const double nvcc = figureOf(program, "nvcc", measure).value_or(0),
                 own = figureOf(program, build, measure).value_or(0);
    if (nvcc > 0 && own > 0)
      ratios[name] = nvcc / own;
  }
  return ratios;
}

double geometricMeanOf(const Ratios &ratios) {
  std::vector<double> values;
  for (const auto &[name, ratio] : ratios)
    values.push_back(ratio);
  return measure::geometricMean(values);
}

bool ranOnGpu(const Json &results) { return results.at("run").at("device") == report::gpuDevice; }

} // namespace hone::bench
