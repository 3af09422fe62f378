// The parts that time the benchmark's programs. Each program's builds run one after another, in rounds.

#include "parts.h"

#include <fmt/format.h>

namespace hone::bench {
namespace fs = std::filesystem;
namespace {

struct Entry {
  std::string name;
  std::map<measure::Build, fs::path> builds;
  fs::path cache;
  Json result = Json::object();
};

std::vector<Entry> entriesOf(Session &session) {
  std::vector<Entry> entries;
  for (const auto &[name, builds] : session.programsIn("benchmark"))
    entries.push_back({name, builds, session.newFolder() / "cache"});
  return entries;
}

/// A further round begins only if it is likely to end in time.
void inRounds(Session &session, std::vector<Entry> &entries,
              const std::function<void(Entry &, int round)> &measure) {
  const int rounds = session.device == measure::Device::Gpu ? 3 : 1;
  Clock::duration lastRound{};
  for (int round = 0; round < rounds && (round == 0 || session.hasTimeFor(lastRound)); ++round) {
    const Clock::time_point start = Clock::now();
    session.forEach(entries.size(), 1, [&](size_t index) {
      measure(entries[index], round);
      session.record(entries[index].name, entries[index].result);
    });
    lastRound = Clock::now() - start;
  }
}

/// Only a run that has passed its own check gives a time.
bool passed(Session &session, const Entry &entry, std::string_view build, const measure::Outcome &outcome) {
  if (outcome.status != 0)
    session.recordFailure(fmt::format("{} by {}", entry.name, build), outcome.failure(), outcome);
  return outcome.status == 0;
}

void timeWithEvents(Session &session, Entry &entry, measure::Build build) {
  Environment environment = measure::specializationFor(build, entry.cache);
  environment["HONE_LOG"] = "1";
  const measure::Outcome outcome = session.run({entry.builds.at(build), session.size}, environment);
  if (!passed(session, entry, measure::titleOf(build), outcome))
    return;
  constexpr std::string_view label = "milliseconds ";
  for (const std::string &line : measure::splitLines(outcome.errors))
    if (line.starts_with(label))
      entry.result[measure::keyOf(build)].push_back(std::stod(line.substr(label.size())));
  if (build == measure::Build::Specialized)
    entry.result["variants"] = variantsLoaded(outcome);
}

} // namespace

void runBenchmark(Session &session) {
  std::vector<Entry> entries = entriesOf(session);
  // One at a time, as the contests of forms are held here and their verdicts kept.
  session.forEach(entries.size(), 1, [&](size_t index) {
    Entry &entry = entries[index];
    Environment environment = measure::specializationIn("tune", entry.cache);
    environment["HONE_LOG"] = "1";
    const measure::Outcome outcome =
        session.run({entry.builds.at(measure::Build::Specialized), session.size}, environment);
    if (passed(session, entry, "Hone while tuning", outcome))
      entry.result["compile_ms"] = compileTimes(outcome);
  });
  inRounds(session, entries, [&](Entry &entry, int round) {
    std::vector order = {measure::Build::Nvcc, measure::Build::Specialized, measure::Build::Generic};
    // So that none always meets the GPU at its coolest.
    std::ranges::rotate(order, order.begin() + round);
    if (round == 0 && entry.builds.contains(measure::Build::Clang))
      order.push_back(measure::Build::Clang);
    for (const measure::Build build : order)
      timeWithEvents(session, entry, build);
  });
}

void runProcesses(Session &session) {
  const std::string repetitions = session.size == "full" ? "100" : "1";
  std::vector<Entry> entries = entriesOf(session);
  inRounds(session, entries, [&](Entry &entry, int) {
    // The warm run finds what the cold one had time to compile.
    Environment environment = measure::specializationIn("auto", session.newFolder() / "cache");
    environment["HONE_LOG"] = "1";
    for (const std::string run : {"nvcc", "cold", "warm"}) {
      const fs::path &program =
          entry.builds.at(run == "nvcc" ? measure::Build::Nvcc : measure::Build::Specialized);
      const measure::Outcome outcome = session.run({program, session.size, repetitions}, environment);
      if (passed(session, entry, run, outcome))
        entry.result[run].push_back(outcome.seconds);
      if (run == "warm")
        entry.result["variants"] = variantsLoaded(outcome);
    }
  });
}

} // namespace hone::bench
