#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace hone::runtime {

/// Picks the fastest of a few contenders from the times of real launches. These differ in their data and in
/// what else the device does, so the contenders take turns, and the first stays unless another clearly beats
/// it.
class Ranking {
public:
  static constexpr size_t rounds = 3;

  explicit Ranking(size_t contenders) : contenders_(contenders) {}

  /// Who is to run next. Nothing if the round's results are still to come, or the ranking is done.
  std::optional<size_t> takeTurn();
  bool awaits(size_t contender) const { return contenders_[contender].running; }
  bool awaitsAny() const;
  void record(size_t contender, double time);
  void withdraw(size_t contender);

  /// Nothing until it is done.
  std::optional<size_t> winner() const;
  /// The median; infinite without a time.
  double timeOf(size_t contender) const;

private:
  struct Contender {
    std::vector<double> times;
    bool running = false;
    bool out = false;
  };

  void advance();

  std::vector<Contender> contenders_;
  /// From 1; past `rounds` when it is done.
  size_t round_ = 1;
};

} // namespace hone::runtime
