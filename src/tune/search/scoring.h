#pragma once

#include "tune/run/progress.h"
#include "tune/run/session.h"

namespace hone::tune {

/// Failures included.
using Scores = std::map<Configuration, Outcome>;

/// In nanoseconds; infinite for a failure.
double predictedTime(const gpu::Device &device, const Outcome &score);

/// Compiles and samples candidates in parallel. ptxas can only make a time worse, so it is spared those that
/// are slower than `bar` already.
void score(Session &session, std::span<const Configuration> batch, double bar, Scores &scores,
           Progress &progress);

} // namespace hone::tune
