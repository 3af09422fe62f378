#pragma once

#include "passes/target.h"
#include "variant/device_options.h"

#include <vector>

namespace hone {

/// From Clang's output to the bitcode that the generic kernels and all variants start from. After it, the
/// bits of every result are decided.
std::vector<Step> definingSteps(const DeviceOptions &options);

/// From the joined bitcode of several files to the same point. It decides no bits.
std::vector<Step> linkingSteps();

/// From that bitcode to what the back end takes. A variant's facts must be attached to the module.
std::vector<Step> optimizingSteps(bool variant);

/// All that is done under -G.
std::vector<Step> debugSteps();

} // namespace hone
