#pragma once

#include "measure/device.h"
#include "measure/trial.h"
#include "report/report.h"

#include <functional>

namespace hone::measure {

/// The ways of building and running a program that are set side by side.
enum class Build : uint8_t { Nvcc, Clang, Generic, Specialized };

constexpr Build allBuilds[] = {Build::Nvcc, Build::Clang, Build::Generic, Build::Specialized};

/// For JSON, and for tables.
std::string keyOf(Build build);
std::string_view titleOf(Build build);

/// Specialised runs are in the default mode with a warm cache, which an eager run fills first.
Environment specializationFor(Build build, const std::filesystem::path &cache);
Environment specializationIn(std::string_view mode, const std::filesystem::path &cache);

/// One program, built in several ways.
struct Contest {
  std::map<Build, std::filesystem::path> programs;
  std::vector<std::string> arguments;
  std::string input;
  /// Where they run; empty for our own.
  std::filesystem::path folder;
  Device device;
  /// An empty folder for the reports and the cache. The eager run dumps its variants in `variants/`.
  std::filesystem::path scratch;
  TimeLimit limit;
  /// Further variables for the eager run, which is not measured.
  Environment whileFilling;
  /// If set, is called before each run.
  std::function<void(Build)> prepare;
  /// If set, is told what each run is for.
  std::function<void(std::string)> announce;
};

struct Standing {
  Outcome outcome;
  /// On a GPU, each time is the median of several interleaved runs. No kernels if none was written.
  report::Report report;
  /// How its output differs from that of nvcc's build; empty if it agrees, or there is none.
  std::string difference;
};

std::map<Build, Standing> runContest(const Contest &contest);

/// The time on a GPU, or else the modelled time.
inline double nanosecondsOf(const report::KernelReport &kernel) {
  return static_cast<double>(kernel.nanoseconds) + kernel.modelledNanoseconds;
}

} // namespace hone::measure
