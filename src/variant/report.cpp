#include "variant/report.h"

#include "support/error.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace hone {
namespace {

using Json = nlohmann::ordered_json;

constexpr int reportFormat = 1;

constexpr std::pair<const char *, uint64_t Counters::*> eventCounters[] = {
    {"warp_instructions", &Counters::warpInstructions},
    {"global_sectors", &Counters::globalSectors},
    {"local_sectors", &Counters::localSectors},
    {"divergent_branches", &Counters::divergentBranches},
    {"indirect_calls", &Counters::indirectCalls}};

Json toJson(const KernelReport &kernel) {
  Json json = {{"name", kernel.identity.name},
               {"variant", kernel.identity.variant},
               {"launches", kernel.launches},
               {"registers", kernel.registers},
               {"issue_cost", std::llround(kernel.counters.issueCost)}};
  for (const auto &[key, counter] : eventCounters)
    json[key] = kernel.counters.*counter;
  return json;
}

KernelReport kernelFromJson(const Json &json) {
  KernelReport kernel{.identity = {json.at("name"), json.at("variant")},
                      .launches = json.at("launches"),
                      .registers = json.at("registers"),
                      .counters = {.issueCost = json.at("issue_cost")}};
  for (const auto &[key, counter] : eventCounters)
    kernel.counters.*counter = json.at(key);
  return kernel;
}

} // namespace

Counters &Counters::operator+=(const Counters &other) {
  issueCost += other.issueCost;
  for (const auto &[key, counter] : eventCounters)
    this->*counter += other.*counter;
  return *this;
}

std::string formatReport(const Report &report) {
  Json json = {{"format", reportFormat}, {"device", report.device}, {"kernels", Json::array()}};
  for (const KernelReport &kernel : report.kernels)
    json["kernels"].push_back(toJson(kernel));
  return json.dump(2) + "\n";
}

Report parseReport(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("format") != reportFormat)
      fail("the report has format {}, not {}", json.at("format").dump(), reportFormat);
    Report report{.device = json.at("device")};
    for (const Json &kernel : json.at("kernels"))
      report.kernels.push_back(kernelFromJson(kernel));
    return report;
  } catch (const Json::exception &error) {
    fail("the report is malformed: {}", error.what());
  }
}

} // namespace hone
