#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace hone::runtime {

/// Picks the fastest of a few contenders from the times of real launches. These differ in their data and in
/// what else the device does, so the contenders take turns, and the incumbent stays unless another beats it
/// by more than the noise.
class Ranking {
public:
  static constexpr size_t maxRounds = 3;
  /// After two rounds, one whose best time is this far behind another's worst is spared the third.
  static constexpr double hopeless = 1.25;

  /// `resolution` is the clock's. An exact one needs a single round.
  Ranking(size_t contenders, size_t incumbent, double resolution)
      : contenders_(contenders), incumbent_(incumbent), resolution_(resolution),
        rounds_(resolution > 0 ? maxRounds : 1) {}

  /// Who is to run next. Nothing if the round's results are still to come, or the ranking is done.
  std::optional<size_t> nextTurn() const;
  void start(size_t contender) { contenders_[contender].running = true; }
  bool awaits(size_t contender) const { return contenders_[contender].running; }
  bool awaitsAny() const;
  void record(size_t contender, double time);
  void withdraw(size_t contender);

  /// Nothing until it is done.
  std::optional<size_t> winner() const;
  const std::vector<double> &timesOf(size_t contender) const { return contenders_[contender].times; }
  /// The median; infinite without a time.
  double timeOf(size_t contender) const;

private:
  struct Contender {
    std::vector<double> times;
    bool running = false;
    bool out = false;
  };

  void advance();
  double spreadOf(size_t contender) const;

  std::vector<Contender> contenders_;
  size_t incumbent_;
  double resolution_;
  size_t rounds_;
  /// From 1; past `rounds_` when it is done.
  size_t round_ = 1;
};

} // namespace hone::runtime
