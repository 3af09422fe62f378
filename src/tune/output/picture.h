#pragma once

#include "tune/output/results.h"

namespace hone::tune {

/// The scored configurations by the paper's two metrics, with their front, the survivors and the winner, as
/// SVG.
std::string drawSpace(const Session &session, const Pruned &pruned, std::span<const Result> results);

} // namespace hone::tune
