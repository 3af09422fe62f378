#pragma once

#include "tune/search/forest.h"
#include "tune/spec/space.h"

#include <map>

namespace hone::tune {

/// Chooses the configurations that are worth compiling and scoring. It starts at random, and then learns from
/// their modelled times where the short ones lie. The same times give the same choices.
class Search {
public:
  using Describe = std::function<Forest::Features(Configuration)>;

  /// `candidates` are sorted, and `first` is among them.
  Search(const Space &space, std::vector<Configuration> candidates, Configuration first, size_t budget,
         Describe describe, uint64_t seed = 1);

  /// Empty when the budget is spent. Each must be recorded before the next call. Half of a batch differs from
  /// one of the `leaders` in one parameter.
  std::vector<Configuration> nextBatch(std::span<const Configuration> leaders);
  /// Infinite if it failed.
  void record(Configuration configuration, double time) { times_[configuration] = time; }

private:
  std::vector<Configuration> drawUntried(size_t count);
  std::vector<Configuration> untriedNeighboursOf(std::span<const Configuration> leaders) const;
  Forest learn();

  const Space &space_;
  const std::vector<Configuration> candidates_;
  const Configuration first_;
  const size_t budget_;
  const Describe describe_;
  std::mt19937_64 random_;
  std::map<Configuration, double> times_;
};

} // namespace hone::tune
