// The parts that set programs' builds side by side as `hone compare` does.

#include "parts.h"

#include <fmt/format.h>

namespace hone::bench {
namespace fs = std::filesystem;
namespace {

Json totalsOf(const report::Report &report) {
  double issueCost = 0, nanoseconds = 0;
  std::map<std::string, const report::KernelReport *> costliestVariants;
  for (const report::KernelReport &kernel : report.kernels) {
    issueCost += kernel.issueCost;
    nanoseconds += measure::nanosecondsOf(kernel);
    const report::KernelReport *&costliest = costliestVariants[kernel.identity.name];
    if (!costliest || measure::nanosecondsOf(kernel) > measure::nanosecondsOf(*costliest))
      costliest = &kernel;
  }
  if (report.device == report::gpuDevice)
    return {{"time_ns", nanoseconds}};
  unsigned instructions = 0, registers = 0;
  for (const auto &[name, kernel] : costliestVariants) {
    instructions += kernel->machineInstructions;
    registers = std::max(registers, kernel->registers);
  }
  return {{"issue_cost", issueCost},
          {"modelled_ns", nanoseconds},
          {"sass_instructions", instructions},
          {"registers", registers}};
}

void runAndRecord(Session &session, const std::string &name, const measure::Contest &contest) {
  Json result = Json::object();
  for (const auto &[build, standing] : measure::runContest(contest)) {
    const std::string label = fmt::format("{} by {}", name, measure::titleOf(build));
    if (standing.outcome.status != 0)
      session.recordFailure(label, standing.outcome.failure(), standing.outcome);
    else if (!standing.difference.empty())
      session.recordFailure(label, standing.difference, standing.outcome);
    else if (standing.report.kernels.empty())
      session.recordFailure(label, "no kernel was measured", standing.outcome);
    else
      result[measure::keyOf(build)] = totalsOf(standing.report);
  }
  session.record(name, result);
}

void forEachProgram(Session &session, const char *folder, unsigned threads, const auto &action) {
  const Programs found = session.programsIn(folder);
  const std::vector<Programs::value_type> programs(found.begin(), found.end());
  session.forEach(programs.size(), threads,
                  [&](size_t index) { action(programs[index].first, programs[index].second); });
}

} // namespace

void runProxies(Session &session) {
  constexpr unsigned programsAtOnce = 16;
  forEachProgram(session, "benchmark", programsAtOnce, [&](const std::string &name, const auto &builds) {
    runAndRecord(session, name,
                 {.programs = builds, .device = measure::Device::Emulator, .scratch = session.newFolder()});
  });
}

void runExtraPrograms(Session &session) {
  const fs::path folder = session.bundle / "extra";
  forEachProgram(session, "extra", 1, [&](const std::string &name, const auto &builds) {
    runAndRecord(session, name,
                 {.programs = builds,
                  .arguments = session.argumentsOf(builds.begin()->second),
                  .folder = folder,
                  .device = session.device,
                  .scratch = session.newFolder(),
                  .limit = std::chrono::seconds(session.device == measure::Device::Gpu ? 10 : 600)});
  });
}

} // namespace hone::bench
