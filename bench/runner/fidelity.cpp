// The parts that hold the emulator against the hardware.

#include "parts.h"

#include <fmt/ranges.h>

namespace hone::bench {
namespace fs = std::filesystem;
namespace {

struct Metric {
  const char *nsightName;
  /// The report's figure that it is a part of.
  const char *counter;
};

constexpr Metric metrics[] = {{"smsp__inst_executed.sum", "issue_cost"},
                              {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "global_sectors"},
                              {"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "global_sectors"},
                              {"l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum", "global_sectors"},
                              {"l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum", "global_sectors"},
                              {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "local_sectors"},
                              {"l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "local_sectors"},
                              {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum", "shared_wavefronts"},
                              {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum", "shared_wavefronts"},
                              {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum", "shared_wavefronts"},
                              {"gpu__time_duration.sum", "modelled_ns"}};

using Sums = std::map<std::string, double>;

/// Each row of ncu's CSV ends in "name","unit","value", and a value may have commas between its thousands.
Sums sumNsightRows(const std::string &text) {
  Sums sums;
  for (const std::string &line : measure::splitLines(text))
    for (const Metric &metric : metrics)
      if (line.find(fmt::format("\"{}\"", metric.nsightName)) != std::string::npos) {
        std::string value = line.substr(line.rfind("\",\"") + 3);
        std::erase(value, ',');
        sums[metric.counter] += std::strtod(value.c_str(), nullptr);
      }
  return sums;
}

void compareCounters(Session &session, const fs::path &ncu, const std::string &name,
                     const fs::path &program) {
  // Each launch is replayed several times.
  constexpr uint64_t mostLaunches = 20;
  const fs::path report = session.newFolder() / "report.json";
  const measure::Outcome emulated =
      session.runOn(measure::Device::Emulator, {program}, {{"HONE_REPORT", report}});
  if (emulated.status != 0)
    return session.recordFailure(name + " on the emulator", emulated.failure(), emulated);
  const Json kernels = Json::parse(readFile(report)).at("kernels");
  const auto sumOf = [&](const std::string &counter) {
    double sum = 0;
    for (const Json &kernel : kernels)
      sum += kernel.at(counter).get<double>();
    return sum;
  };
  if (sumOf("launches") > mostLaunches)
    return;

  std::vector<const char *> names;
  std::ranges::transform(metrics, std::back_inserter(names), &Metric::nsightName);
  // By default ncu would set the GPU's clocks.
  const measure::Outcome profiled =
      session.run({ncu, "--csv", "--print-units", "base", "--clock-control", "none", "--metrics",
                   fmt::format("{}", fmt::join(names, ",")), program},
                  {{"LC_ALL", "C"}});
  const Sums counted = sumNsightRows(profiled.output);
  if (profiled.status != 0 || counted.empty())
    return session.recordFailure(name, profiled.status != 0 ? profiled.failure() : "ncu printed no counts",
                                 profiled);
  Json result;
  for (const auto &[counter, sum] : counted)
    result[counter] = {{"hardware", sum}, {"emulator", sumOf(counter)}};
  session.record(name, result);
}

} // namespace

void runInstructions(Session &session) {
  const fs::path program = session.bundle / "bin/hone-forms";
  const measure::Outcome recorded = session.run({program, "record"});
  if (recorded.status != 0)
    return session.recordFailure("recording", recorded.failure(), recorded);
  // Only a GPU's values are golden.
  const fs::path values =
      (session.device == measure::Device::Gpu ? session.output : session.newFolder()) / "golden.txt";
  writeFileAtomically(values, fmt::format("# Recorded on {}\n{}",
                                          session.results().at("run").at("machine").get<std::string>(),
                                          recorded.output));

  const measure::Outcome checked = session.runOn(measure::Device::Emulator, {program, "check", values});
  const std::vector<std::string> lines = measure::splitLines(checked.output);
  if (checked.status != 0)
    session.recordFailure("the emulator",
                          checked.status == 1 && !lines.empty() ? lines.back() : checked.failure(), checked);
  if (!lines.empty())
    session.record("findings", lines);
}

void runCounters(Session &session) {
  const auto ncu = session.findGpuTool("ncu");
  if (!ncu)
    return;
  const Programs programs = session.programsIn("benchmark");
  session.forEach(programs.size(), 1, [&](size_t index) {
    const auto &[name, builds] = *std::next(programs.begin(), static_cast<ptrdiff_t>(index));
    compareCounters(session, *ncu, name, builds.at(measure::Build::Nvcc));
  });
}

} // namespace hone::bench
