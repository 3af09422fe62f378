#pragma once

#include "runtime/life/contenders.h"
#include "runtime/life/ranking.h"

namespace hone::runtime {

/// Times some of a variant's contenders against each other.
class Contest {
public:
  /// It goes on from `earlier`, if that has compared launches of this size.
  Contest(const Backend &backend, Contenders &contenders, std::vector<size_t> entrants, double threads,
          const protocol::Verdict::Unfinished &earlier);

  /// Times are compared only for launches of about one size.
  bool suits(const LaunchView &view) const;
  std::optional<size_t> nextTurn() const { return ranking_.nextTurn(); }
  /// The launch of the next contender that can serve it, with its stopwatch.
  std::optional<Dispatch> takeTurn(LaunchView &view);
  /// Makes all the turns at once, on shadow copies, if it can.
  void runAside(LaunchView &view);

  bool awaitsAny() const { return ranking_.awaitsAny(); }
  void collectTimes();
  /// What its trials in this run have lost, in launches of the fastest. One whose time has not come counts as
  /// one.
  double cost() const;
  /// Holds the host for the round's times. Returns whether that has let the device run dry.
  bool awaitTimes();

  bool isOver() const { return ranking_.winner().has_value(); }
  /// Once it is over: the winner's place, unless the times that matter are missing.
  std::optional<size_t> winner() const;
  /// The winner first, and then the others from the fastest.
  std::vector<protocol::Verdict::Result> results(size_t winner) const;
  std::string describeTimes() const;
  protocol::Verdict::Unfinished progress() const;

private:
  bool isEntrant(size_t index) const { return std::ranges::count(entrants_, index) != 0; }

  const Backend &backend_;
  Contenders &contenders_;
  const std::vector<size_t> entrants_;
  const double threads_;
  Ranking ranking_;
  /// What the last turn of each has cost the host, beyond the generic kernel's launch.
  std::vector<double> hostNanoseconds_;
  std::vector<double> timesOfRun_;
  bool hasAwaited_ = false;
};

} // namespace hone::runtime
