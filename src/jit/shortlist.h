#pragma once

#include "model/paper_metrics.h"

namespace hone::jit {

/// The indices of the few proposals that are worth timing: those on the Pareto front that also gain on
/// `plain`.
std::vector<size_t> shortlist(const model::PaperMetrics &plain,
                              std::span<const model::PaperMetrics> proposals);

} // namespace hone::jit
