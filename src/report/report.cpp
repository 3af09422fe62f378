#include "report/report.h"

#include "support/error.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace hone::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int reportFormat = 1;

constexpr std::pair<const char *, uint64_t Counters::*> eventCounters[] = {
    {"warp_instructions", &Counters::warpInstructions}, {"global_sectors", &Counters::globalSectors},
    {"local_sectors", &Counters::localSectors},         {"divergent_branches", &Counters::divergentBranches},
    {"indirect_calls", &Counters::indirectCalls},       {"shared_wavefronts", &Counters::sharedWavefronts},
    {"global_loads", &Counters::globalLoads},           {"global_stores", &Counters::globalStores},
    {"l2_sectors_read", &Counters::l2SectorsRead},      {"l2_sectors_written", &Counters::l2SectorsWritten}};

Json toJson(const KernelReport &kernel, bool timed) {
  Json json = {{"name", kernel.identity.name},
               {"variant", kernel.identity.variant},
               {"launches", kernel.launches},
               {"registers", kernel.registers}};
  if (timed) {
    json["time_ns"] = kernel.nanoseconds;
    return json;
  }
  json["issue_cost"] = std::llround(kernel.issueCost);
  for (const auto &[key, counter] : eventCounters)
    json[key] = kernel.counters.*counter;
  json["sass_instructions"] = kernel.machineInstructions;
  json["modelled_ns"] = std::llround(kernel.modelledNanoseconds);
  json["first_modelled_ns"] = std::llround(kernel.firstModelledNanoseconds);
  json["limiter"] = kernel.limiter;
  if (kernel.partialLaunches > 0)
    json["partial_launches"] = kernel.partialLaunches;
  return json;
}

KernelReport kernelFromJson(const Json &json) {
  KernelReport kernel{.identity = {json.at("name"), json.at("variant")},
                      .launches = json.at("launches"),
                      .registers = json.at("registers"),
                      .nanoseconds = json.value("time_ns", uint64_t{0}),
                      .machineInstructions = json.value("sass_instructions", 0U),
                      .issueCost = json.value("issue_cost", 0.0),
                      .modelledNanoseconds = json.value("modelled_ns", 0.0),
                      .firstModelledNanoseconds = json.value("first_modelled_ns", 0.0),
                      .limiter = json.value("limiter", ""),
                      .partialLaunches = json.value("partial_launches", uint64_t{0})};
  for (const auto &[key, counter] : eventCounters)
    kernel.counters.*counter = json.value(key, uint64_t{0});
  return kernel;
}

} // namespace

Counters &Counters::operator+=(const Counters &other) {
  for (const auto &[key, counter] : eventCounters)
    this->*counter += other.*counter;
  return *this;
}

Counters &Counters::operator*=(double factor) {
  for (const auto &[key, counter] : eventCounters)
    this->*counter = std::llround(static_cast<double>(this->*counter) * factor);
  return *this;
}

KernelReport &ReportBuilder::noteLaunch(std::string_view entryName) {
  auto position = positions_.find(entryName);
  if (position == positions_.end()) {
    position = positions_.emplace(entryName, report_.kernels.size()).first;
    report_.kernels.push_back({.identity = protocol::identifyEntry(entryName)});
  }
  KernelReport &kernel = report_.kernels[position->second];
  ++kernel.launches;
  return kernel;
}

std::string formatReport(const Report &report) {
  Json json = {{"format", reportFormat}, {"device", report.device}, {"kernels", Json::array()}};
  for (const KernelReport &kernel : report.kernels)
    json["kernels"].push_back(toJson(kernel, report.device == gpuDevice));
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

} // namespace hone::report
