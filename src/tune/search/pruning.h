#pragma once

#include "tune/search/scoring.h"

namespace hone::tune {

struct Pruned {
  Scores scores;
  /// On the paper's front among those.
  std::vector<Configuration> front;
  /// What to run, the default first. The rest stand by for those of the first `keep` that fail.
  std::vector<Configuration> order;
  size_t keep = 0;
};

/// Decides, with no GPU, which configurations are worth running.
Pruned prune(Session &session);

} // namespace hone::tune
