#pragma once

#include "measure/contest.h"
#include "support/scratch_folder.h"

#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>

namespace hone::bench {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using Clock = std::chrono::steady_clock;

/// A program in each of its builds: the files NAME.nvcc, NAME.clang and NAME.hone.
using Programs = std::map<std::string, std::map<measure::Build, std::filesystem::path>>;

/// One run of the bundle: where its files are, how long the present part may go on, and the results so far.
class Session {
public:
  /// Takes over the results that an earlier run of this bundle left in `output`.
  Session(measure::Device device, bool small, const std::filesystem::path &output);

  Programs programsIn(const char *folder) const;
  /// The words of a file beside a program, if it exists. `{bundle}` at the start of one is the bundle's
  /// folder.
  Words wordsBeside(const std::filesystem::path &program, const char *extension) const;
  Words argumentsOf(const std::filesystem::path &program) const { return wordsBeside(program, ".args"); }
  /// A program of the toolkit's that a part needs on a GPU. If there is none, notes why the part is skipped.
  std::optional<std::filesystem::path> findGpuTool(const char *name);
  /// It holds only `cache`, with the answer of the self-test.
  std::filesystem::path newFolder();
  /// That of `hone doctor`.
  const measure::Outcome &examination() const { return examination_; }

  /// With Hone's runtime from the bundle, and a time limit.
  measure::Outcome run(Words arguments, Environment environment = {}) const {
    return runOn(device, std::move(arguments), std::move(environment));
  }
  measure::Outcome runOn(measure::Device target, Words arguments, Environment environment = {}) const;

  /// Forgets what the part found before. Only a GPU has a deadline.
  void beginPart(const std::string &name, Clock::time_point deadline);
  bool hasTimeFor(Clock::duration duration = {}) const;
  /// Calls `action(0)` to `action(count - 1)` while there is time, and notes how many it left out.
  /// Returns whether it reached all.
  bool forEach(size_t count, unsigned threads, const std::function<void(size_t)> &action);

  // These write the results anew. Any thread may call them.
  void record(const std::string &name, Json result);
  void recordFailure(const std::string &name, const std::string &cause, const measure::Outcome &outcome = {});
  void recordNote(const std::string &text);

  const Json &results() const { return results_; }

  const measure::Device device;
  /// The argument that picks the benchmark's sizes.
  const std::string size;
  const std::filesystem::path bundle, output;

private:
  void save() const;

  ScratchFolder scratch_;
  measure::Outcome examination_;
  std::mutex mutex_;
  Json results_;
  std::string part_;
  Clock::time_point deadline_;
  unsigned folders_ = 0;
};

/// How many variants a run with HONE_LOG says that it loaded.
size_t variantsLoaded(const measure::Outcome &outcome);
/// For each kernel that such a run compiled, the milliseconds of all its compiles.
std::map<std::string, long> compileTimes(const measure::Outcome &outcome);

} // namespace hone::bench
