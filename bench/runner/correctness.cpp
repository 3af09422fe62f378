// The parts that ask whether Hone's programs are right.

#include "measure/output_difference.h"
#include "parts.h"

#include <fmt/format.h>

namespace hone::bench {
namespace fs = std::filesystem;
namespace {

constexpr unsigned programsAtOnce = 6;

/// A benchmark prints the digest of its results on stderr, as they may differ from nvcc's in the last bit.
measure::Outcome runInMode(const Session &session, const Words &command, const char *mode,
                           const fs::path &folder, const std::string &form = {}) {
  Environment environment = measure::specializationIn(mode, folder / "cache");
  environment["HONE_LOG"] = "1";
  environment["HONE_FORM"] = form;
  measure::Outcome outcome = session.run(command, environment);
  for (const std::string &line : measure::splitLines(outcome.errors))
    if (line.starts_with("digest "))
      outcome.output += line + "\n";
  return outcome;
}

void check(Session &session, const fs::path &program) {
  const std::string name = program.stem();
  const fs::path folder = session.newFolder();
  Words command = session.argumentsOf(program);
  command.insert(command.begin(), program);
  std::vector<measure::Outcome> generic;
  const auto checkRun = [&](const char *mode, const std::string &form) {
    const measure::Outcome outcome = runInMode(session, command, mode, folder, form);
    std::string failure = outcome.failure();
    if (generic.empty())
      generic.push_back(outcome);
    if (failure.empty())
      failure = measure::describeLastingDifference(
          generic, [&] { return runInMode(session, command, "off", folder); }, outcome,
          "the generic kernels'");
    if (!failure.empty())
      session.recordFailure(fmt::format("{} with {}", name, form.empty() ? mode : form), failure, outcome);
    Json result = {{"passed", failure.empty()}, {"variants", variantsLoaded(outcome)}};
    for (const std::string &line : measure::splitLines(outcome.errors))
      if (line.starts_with("hone: "))
        result["log"].push_back(fmt::format("{:.400}", line));
    return result;
  };
  Json result;
  // The second run leaves its variants in the cache for the last.
  for (const char *mode : {"off", "verify", "auto"})
    result[mode] = checkRun(mode, "");
  for (const std::string &form : session.wordsBeside(program, ".forms"))
    result["forms"][form] = checkRun("verify", form);
  for (const std::string &line : measure::splitLines(generic.front().errors))
    if (constexpr std::string_view prefix = "note: "; line.starts_with(prefix))
      session.recordNote(fmt::format("{}: {}", name, line.substr(prefix.size())));
  session.record(name, result);
}

/// What rests most on the device comes first: variants, recipes, and PTX that the driver compiles.
size_t urgencyOf(const fs::path &program) {
  constexpr std::array prefixes = {"variants-", "tuned-forms-", "splitting-", "ptx-"};
  return std::ranges::find_if(
             prefixes, [&](const char *prefix) { return program.filename().string().starts_with(prefix); }) -
         prefixes.begin();
}

} // namespace

void runChecks(Session &session) {
  if (session.examination().status != 0)
    session.recordFailure("hone doctor", "something is missing or switched off", session.examination());
  std::vector<fs::path> programs;
  for (const char *folder : {"benchmark", "checks"})
    for (const auto &[name, builds] : session.programsIn(folder))
      programs.push_back(builds.at(measure::Build::Generic));
  std::ranges::sort(programs, {},
                    [](const fs::path &program) { return std::pair(urgencyOf(program), program); });
  if (!session.forEach(programs.size(), programsAtOnce,
                       [&](size_t index) { check(session, programs[index]); }))
    session.recordFailure("checks", "some programs were left out");

  // Hone falls back on the generic kernel without a word, so all could pass with no variant tried.
  const Json &results = session.results().at("parts").at("checks").at("results");
  for (const char *mode : {"verify", "auto"})
    if (std::ranges::all_of(results, [&](const Json &result) { return result.at(mode).at("variants") == 0; }))
      session.recordFailure(mode, "no variant was loaded; the logs in results.json say why");
}

void runSanitizer(Session &session) {
  const auto sanitizer = session.findGpuTool("compute-sanitizer");
  if (!sanitizer)
    return;
  const Programs programs = session.programsIn("benchmark");
  // Widened and moved loads, shared memory, and libraries.
  std::vector<std::pair<std::string, std::string>> runs = {
      {"matmul_naive", "memcheck"}, {"conv_layer", "memcheck"}, {"pooling", "initcheck"},
      {"layer_norm", "racecheck"},  {"scan", "synccheck"},      {"cub_calls", "memcheck"}};
  std::erase_if(runs, [&](const auto &run) { return !programs.contains(run.first); });
  session.forEach(runs.size(), programsAtOnce, [&](size_t index) {
    const auto &[program, tool] = runs[index];
    const measure::Outcome outcome =
        runInMode(session,
                  {*sanitizer, "--tool", tool, "--error-exitcode", "1", "--target-processes",
                   "application-only", programs.at(program).at(measure::Build::Specialized)},
                  "eager", session.newFolder());
    const std::string name = fmt::format("{} under {}", program, tool);
    if (outcome.status != 0)
      session.recordFailure(name, outcome.failure(), outcome);
    session.record(name, {{"passed", outcome.status == 0}, {"variants", variantsLoaded(outcome)}});
  });
}

} // namespace hone::bench
