#include "measure/contest.h"

#include "measure/output_difference.h"
#include "support/environment.h"
#include "support/files.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace hone::measure {
namespace fs = std::filesystem;
namespace {

constexpr int roundsOnGpu = 3;

struct Runs {
  std::vector<Outcome> outcomes;
  std::vector<report::Report> reports;
};

Outcome run(const Contest &contest, Build build, std::string_view purpose, Environment environment,
            const fs::path &report = {}) {
  if (contest.announce)
    contest.announce(fmt::format("running the program ({}) to {}", titleOf(build), purpose));
  if (contest.prepare)
    contest.prepare(build);
  // With one thread, no block spins for another, and the counts are the same in every run.
  if (contest.device == Device::Emulator)
    environment["HONE_EMULATOR_THREADS"] = environmentValue("HONE_EMULATOR_THREADS").value_or("1");
  environment.merge(environmentFor(contest.device, report));
  Command command{
      .arguments = {contest.programs.at(build)}, .environment = environment, .folder = contest.folder};
  command.arguments.insert(command.arguments.end(), contest.arguments.begin(), contest.arguments.end());
  return runTrial(command, contest.limit, contest.input);
}

void runAndRecord(const Contest &contest, Build build, Runs &runs) {
  const fs::path file = contest.scratch / "report.json";
  fs::remove(file);
  runs.outcomes.push_back(
      run(contest, build, "measure it", specializationFor(build, contest.scratch / "cache"), file));
  runs.reports.push_back(fs::exists(file) ? report::parseReport(readFile(file)) : report::Report{});
}

/// Of each kernel, the variants and times of the run in which it took the median time. A background compile
/// may share a kernel's launches differently among its variants in each.
report::Report medianReport(const std::vector<report::Report> &reports) {
  report::Report result{.device = reports.front().device};
  for (const report::KernelReport &kernel : reports.front().kernels) {
    const auto isSame = [&](const report::KernelReport &other) {
      return other.identity.name == kernel.identity.name;
    };
    if (std::ranges::any_of(result.kernels, isSame))
      continue;
    std::multimap<uint64_t, const report::Report *> byTime;
    for (const report::Report &report : reports) {
      uint64_t time = 0;
      for (const report::KernelReport &other : report.kernels)
        time += isSame(other) ? other.nanoseconds : 0;
      byTime.emplace(time, &report);
    }
    const report::Report &middle =
        *std::next(byTime.begin(), static_cast<ptrdiff_t>(byTime.size() / 2))->second;
    std::ranges::copy_if(middle.kernels, std::back_inserter(result.kernels), isSame);
  }
  return result;
}

} // namespace

std::string keyOf(Build build) {
  return std::array{"nvcc", "clang", "generic", "specialized"}[static_cast<size_t>(build)];
}

std::string_view titleOf(Build build) {
  return std::array{"nvcc", "stock Clang", "Hone ahead of time",
                    "Hone specialised"}[static_cast<size_t>(build)];
}

Environment specializationIn(std::string_view mode, const fs::path &cache) {
  return {{"HONE_SPECIALIZE", std::string(mode)}, {"HONE_CACHE_DIR", cache}};
}

Environment specializationFor(Build build, const fs::path &cache) {
  return specializationIn(build == Build::Specialized ? "auto" : "off", cache);
}

std::map<Build, Standing> runContest(const Contest &contest) {
  if (contest.programs.contains(Build::Specialized)) {
    Environment filling = specializationIn("tune", contest.scratch / "cache");
    filling.insert(contest.whileFilling.begin(), contest.whileFilling.end());
    filling["HONE_DUMP_DIR"] = contest.scratch / "variants";
    // The emulator needs a report to time the forms of a variant.
    run(contest, Build::Specialized, "make its variants", filling,
        contest.device == Device::Emulator ? contest.scratch / "filling.json" : "");
  }
  std::map<Build, Runs> runs;
  for (int round = 0; round < (contest.device == Device::Gpu ? roundsOnGpu : 1); ++round)
    for (const auto &[build, program] : contest.programs)
      if (round == 0 || !runs[build].outcomes.back().timedOut)
        runAndRecord(contest, build, runs[build]);

  const auto runNvcc = [&] { return run(contest, Build::Nvcc, "see what varies in its output", {}); };
  std::map<Build, Standing> standings;
  for (const auto &[build, own] : runs) {
    Standing &standing = standings[build] = {own.outcomes.front(), medianReport(own.reports), {}};
    if (build != Build::Nvcc && runs.contains(Build::Nvcc))
      for (size_t round = 0; round < own.outcomes.size() && standing.difference.empty(); ++round)
        standing.difference =
            describeLastingDifference(runs[Build::Nvcc].outcomes, runNvcc, own.outcomes[round]);
  }
  return standings;
}

} // namespace hone::measure
