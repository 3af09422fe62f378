#pragma once

#include "tune/search/pruning.h"

namespace hone::tune {

/// In the order in which they were run.
using Runs = std::vector<std::pair<Configuration, Outcome>>;

/// Runs the survivors in full, checks their outputs, and on a GPU times them. `save` gets what is done so
/// far.
Runs runSurvivors(Session &session, const Pruned &pruned, const std::function<void(const Runs &)> &save);

} // namespace hone::tune
