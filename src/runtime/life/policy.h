#pragma once

#include "protocol/variant.h"
#include "runtime/guards/launch_view.h"

#include <chrono>
#include <cmath>

namespace hone::runtime {

/// How much of the device's time a set of launches has taken.
struct Heat {
  uint64_t launches = 0;
  double work = 0;

  void add(const LaunchView &view) {
    launches += view.launches;
    work += view.work * static_cast<double>(view.launches);
  }

  /// How many more launches it takes, at the least, until they can bear a second compile and a few launches
  /// of forms that may be slower.
  uint64_t untilTuning() const {
    constexpr uint64_t longLaunches = 64, shortLaunches = 16384;
    constexpr double tunedWork = 1 << 30;
    const double perLaunch = std::max(work, 1.0) / static_cast<double>(std::max<uint64_t>(launches, 1));
    const auto needed = static_cast<uint64_t>(
        std::clamp<double>(std::ceil(tunedWork / perLaunch), longLaunches, shortLaunches));
    return needed - std::min(needed, launches);
  }
  bool paysForTuning() const { return untilTuning() == 0; }
};

/// When a form runs on shadow copies beside the generic kernel.
enum class Checks { Never, Once, Always };

/// How long `verify` and `tune` wait for one.
inline constexpr std::chrono::seconds longestCheck{60};

/// How far kernels are specialised to the contents of memory.
enum class DataPolicy { Off, InMemory, Cached };

/// When the runtime compiles, waits and loads. The defaults are HONE_SPECIALIZE=auto.
struct Policy {
  uint64_t launchesBeforeCompile = 16;
  /// A program with fewer launches would spend them on the losers, in every run.
  uint64_t launchesBeforeContest = 16;
  /// A shorter launch would gain less from its data than the checks cost the host.
  double leastWorkForData = 1 << 20;
  bool waitsForCompiler = false;
  /// How long a launch may wait for a copy of its tables. Never for good, as the stream may be waiting for
  /// something that the program does after this launch.
  std::chrono::seconds waitLimit{0};
  bool loadsOnlyAtSafePoints = true;
  /// It guesses at variants from earlier runs and launches, where waiting for the right one would cost time.
  bool guesses = true;
  /// A variant with data is used only once a second snapshot agrees, and made only for facts that recur.
  bool confirmsData = true;
  /// It leaves out variants that spill more than the generic kernel.
  bool avoidsLikelyLosses = true;
  /// A run spends only a small part of its launches on contests, which then go on in the next.
  bool rationsTrials = true;
  /// A variant gets all its forms at its first launch, and they are timed there, on shadow copies.
  bool tunesAtOnce = false;
  bool compiles = true;
  bool times = true;
  /// Otherwise it takes all features to work, unless the cache has a self-test that says otherwise.
  bool testsItself = true;
  Checks checks = Checks::Once;
  /// A profiler or debugger is to see the same kernels in each run, and none that the program has not
  /// launched.
  bool isWatched = false;

  DataPolicy data = DataPolicy::Cached;
  /// The form that variants take where it can be made; empty if the clock decides.
  std::string form{};

  // All in which the other values of HONE_SPECIALIZE differ.

  static Policy eager() {
    return {.launchesBeforeCompile = 1,
            .launchesBeforeContest = 1,
            .leastWorkForData = 0,
            .waitsForCompiler = true,
            .waitLimit = std::chrono::seconds(1),
            .loadsOnlyAtSafePoints = false,
            .guesses = false,
            .confirmsData = false,
            .avoidsLikelyLosses = false,
            .rationsTrials = false,
            .testsItself = false,
            .checks = Checks::Never};
  }
  static Policy verify() {
    Policy policy = eager();
    policy.times = false;
    policy.checks = Checks::Always;
    return policy;
  }
  static Policy tune() {
    Policy policy = eager();
    policy.leastWorkForData = Policy().leastWorkForData;
    policy.avoidsLikelyLosses = policy.tunesAtOnce = true;
    policy.checks = Checks::Once;
    return policy;
  }
  static Policy cached() { return {.compiles = false, .times = false, .testsItself = false}; }

  /// Whether a run leaves what it has not got to the next one.
  bool wishes() const { return compiles && !waitsForCompiler; }

  /// Whether a compile for these launches would pay. What was seen once may never come again, but a kernel's
  /// first launch will, in the program's next run.
  bool paysForCompile(const Heat &heat, const LaunchView &view) const {
    constexpr double longWork = 1 << 24;
    return compiles && (heat.launches >= launchesBeforeCompile || view.isInGraph ||
                        ((heat.launches > 1 || view.isFirst) && heat.work >= longWork));
  }

  /// The recipe that hone-jit is to make for `form`, if that needs one.
  std::string_view recipe() const {
    return form == protocol::plainName || form == protocol::genericName ? "" : std::string_view(form);
  }
};

} // namespace hone::runtime
