#pragma once

#include "tune/run/journal.h"

#include <chrono>
#include <functional>

namespace hone::tune {

/// This process's place among those that mpirun or srun started.
struct Rank {
  unsigned index = 0, count = 1;
  /// Among those on this machine.
  unsigned localIndex = 0, localCount = 1;

  static Rank fromEnvironment();
  /// Its share of the cores.
  unsigned cores() const;
};

struct Task {
  /// Its name in the journal.
  std::string key;
  /// Runs in a worker.
  std::function<Outcome()> run;
};

/// Does tasks in parallel, once: none that the journal has, and of the rest only this rank's share. All ranks
/// make the same decisions from the same outcomes, so they need nothing but the journal to talk through.
class Team {
public:
  Team(Journal &journal, Rank rank, unsigned jobs) : journal_(journal), rank_(rank), jobs_(jobs) {}

  /// Waits for the other ranks' outcomes too, and takes over from one that has fallen silent. `progress` is
  /// told how many tasks are done. `prepare` is called before each task that starts here.
  std::vector<Outcome> perform(
      std::span<const Task> tasks, const std::function<void(size_t)> &progress,
      const std::function<void()> &prepare = [] {});

private:
  using Clock = std::chrono::steady_clock;

  bool isSilent(unsigned rank);

  Journal &journal_;
  const Rank rank_;
  const unsigned jobs_;
  /// For other ranks, their last sign of life and when it was seen.
  std::map<unsigned, std::pair<std::filesystem::file_time_type, Clock::time_point>> signs_;
};

} // namespace hone::tune
