#pragma once

#include "tune/search/trials.h"

namespace hone::tune {

struct Result {
  Configuration configuration;
  /// Of running it, or else of scoring it.
  const Outcome *outcome;
  /// Null unless it was scored.
  const model::Profile *profile = nullptr;
  /// The median on a GPU, and else the model's. Infinite for a failure.
  double milliseconds = INFINITY;
};

/// What was run, or is kept if nothing is to be run, and what failed when it was scored. The fastest is
/// first.
std::vector<Result> collectResults(const Session &session, const Pruned &pruned, const Runs &runs);

/// In the T4 format.
std::string formatT4(const Session &session, std::span<const Result> results);
/// For a terminal; its last line is the winner's flags.
std::string formatTable(const Session &session, std::span<const Result> results);

} // namespace hone::tune
