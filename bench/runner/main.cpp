// Runs a bundle that scripts/bundle has packed. docs/benchmark.md describes the parts.

#include "parts.h"
#include "summary.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace hone::bench {
namespace {

struct Part {
  const char *name;
  void (*run)(Session &);
  /// Its share of the time on a GPU. What it leaves goes to those after it.
  double share;
};

/// The most telling first. The last four get little more than the others leave.
constexpr Part parts[] = {
    {"checks", runChecks, 190},      {"benchmark", runBenchmark, 215}, {"instructions", runInstructions, 10},
    {"extra", runExtraPrograms, 30}, {"sanitizer", runSanitizer, 2},   {"proxies", runProxies, 1},
    {"process", runProcesses, 1},    {"counters", runCounters, 1}};

/// With room for a program that has begun to end, or be stopped, within eight minutes.
constexpr double defaultSeconds = 450;

int runParts(Session &session, const Words &wanted, double seconds) {
  std::vector<Part> chosen;
  double shares = 0;
  for (const Part &part : parts)
    if (wanted.empty() || std::ranges::find(wanted, part.name) != wanted.end())
      shares += chosen.emplace_back(part).share;

  const Clock::time_point start = Clock::now();
  Clock::time_point deadline = start;
  bool failed = false;
  for (const Part &part : chosen) {
    deadline += std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(seconds * part.share / shares));
    fmt::print(stderr, "{:4.0f} s  {}\n", std::chrono::duration<double>(Clock::now() - start).count(),
               part.name);
    session.beginPart(part.name, deadline);
    try {
      if (session.hasTimeFor() || part.run == runChecks)
        part.run(session);
      else
        session.recordNote("Time ran out; run this part alone.");
    } catch (const std::exception &error) {
      session.recordFailure(part.name, error.what());
    }
    failed |= !session.results().at("parts").at(part.name).at("failures").empty();
  }
  fmt::print("{}", summarize(session.results()));
  return failed ? 1 : 0;
}

int run(int argc, char **argv) {
  Words names, wanted;
  for (const Part &part : parts)
    names.emplace_back(part.name);
  std::string device = "auto", output = "results";
  double seconds = defaultSeconds;
  bool small = false;

  CLI::App app("Checks and times Hone beside nvcc, and writes the results as it goes.");
  app.add_option("parts", wanted, "The parts to run; all by default")->check(CLI::IsMember(names));
  app.add_option("--device", device, "auto, gpu or emulator")->capture_default_str();
  app.add_option("--output", output, "The folder of the results")->capture_default_str();
  app.add_option("--seconds", seconds, "On a GPU, when to start no more programs")
      ->check(CLI::Range(0, 1000000))
      ->capture_default_str();
  app.add_flag("--small", small, "The emulator's sizes, on a GPU too");
  CLI11_PARSE(app, argc, argv);

  Session session(measure::chooseDevice(device), small, output);
  return runParts(session, wanted, seconds);
}

} // namespace
} // namespace hone::bench

int main(int argc, char **argv) {
  try {
    return hone::bench::run(argc, argv);
  } catch (const std::exception &error) {
    fmt::print(stderr, "hone-bench: error: {}\n", error.what());
    return 2;
  }
}
