#pragma once

#include "compiler/pipeline/target.h"
#include "protocol/device_options.h"

#include <vector>

namespace hone::pipeline {

/// From Clang's output to the bitcode that the generic kernels and all variants start from. After it, the
/// bits of every result are decided.
std::vector<Step> definingSteps(const protocol::DeviceOptions &options);

/// From the joined bitcode of several files to the same point. It decides no bits.
std::vector<Step> linkingSteps();

/// What follows either of those in a whole program with virtual functions. It decides no bits.
std::vector<Step> devirtualizingSteps();

/// For a variant with a snapshot attached, before the optimising steps.
std::vector<Step> tableSteps();

/// From that bitcode to Stage::Optimized of a recipe. A variant's facts must be attached to the module.
std::vector<Step> optimizingSteps(bool variant);

/// For a variant with data, after the transforms of that stage.
std::vector<Step> guardSteps();

/// From there to Stage::Lowered.
std::vector<Step> loweringSteps(bool variant);

/// From there to what the back end takes.
std::vector<Step> finishingSteps();

/// All that is done under -G.
std::vector<Step> debugSteps();

} // namespace hone::pipeline
