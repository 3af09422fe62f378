#pragma once

#include "runtime/guards/launch_view.h"

#include <chrono>

namespace hone::runtime {

/// How much of the device's time a set of launches has taken.
struct Heat {
  uint64_t launches = 0;
  double work = 0;

  void add(const LaunchView &view) {
    ++launches;
    work += view.work;
  }

  /// Whether they can bear a second compile, and a few launches of forms that may be slower.
  bool paysForTuning() const {
    constexpr uint64_t longLaunches = 64, shortLaunches = 16384;
    constexpr double tunedWork = 1 << 30;
    return launches >= (work >= tunedWork ? longLaunches : shortLaunches);
  }
};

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
  /// How long a launch may wait for a copy or a time. Never for good, as the stream may be waiting for
  /// something that the program does after this launch.
  std::chrono::seconds waitLimit{0};
  bool loadsOnlyAtSafePoints = true;
  /// It guesses at variants from earlier runs and launches, where waiting for the right one would cost time.
  bool guesses = true;
  /// A variant with data is used only once a second snapshot agrees, and made only for facts that recur.
  bool confirmsData = true;
  /// It leaves out variants that spill more than the generic kernel, or lose the constant bank in a loop.
  bool avoidsLikelyLosses = true;

  DataPolicy data = DataPolicy::Cached;
  /// The form that variants take where it can be made; empty if the clock decides.
  std::string form{};

  /// All in which HONE_SPECIALIZE=eager differs.
  static Policy eager() {
    return {.launchesBeforeCompile = 1,
            .launchesBeforeContest = 1,
            .leastWorkForData = 0,
            .waitsForCompiler = true,
            .waitLimit = std::chrono::seconds(1),
            .loadsOnlyAtSafePoints = false,
            .guesses = false,
            .confirmsData = false,
            .avoidsLikelyLosses = false};
  }

  /// Whether a compile for these launches would pay. What was seen once may never come again, but a kernel's
  /// first launch will, in the program's next run.
  bool paysForCompile(const Heat &heat, const LaunchView &view) const {
    constexpr double longWork = 1 << 24;
    return heat.launches >= launchesBeforeCompile ||
           ((heat.launches > 1 || view.first) && heat.work >= longWork);
  }

  /// The recipe that hone-jit is to make for `form`, if that needs one.
  std::string_view recipe() const {
    return form == protocol::plainName || form == protocol::genericName ? "" : std::string_view(form);
  }
};

} // namespace hone::runtime
