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

/// From that bitcode to where the forms of a variant part. A variant's facts must be attached to the module.
std::vector<Step> optimizingSteps(bool variant);

// Each makes a rival form there.
inline constexpr Step splitBranchStep = "hone-split-branches<branch>,sroa,adce,simplifycfg";
inline constexpr Step splitByListStep = "hone-split-branches<list>,sroa,adce,simplifycfg";
inline constexpr Step splitLoopsStep = "loop-simplify,lcssa,hone-split-loops,simplifycfg";
inline constexpr Step coarsenStep = "hone-coarsen,early-cse,simplifycfg";

/// From there to what the back end takes. Only the form of that name prefetches.
std::vector<Step> loweringSteps(bool prefetch = false);

/// After those, for a form that may be pruned.
inline constexpr Step estimateStep = "hone-estimate-thread-work";

/// All that is done under -G.
std::vector<Step> debugSteps();

} // namespace hone::pipeline
