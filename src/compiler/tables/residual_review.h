#pragma once

#include "compiler/tables/residual.h"

namespace hone::tables {

/// Whether threads that meet at a barrier or warp collective in the original could now come to different
/// copies of it.
bool splitsThreads(llvm::Function &code, const Residual &residual);

/// The residual's cost as a part of the original's. A warp is taken to run all of the residual, as its lanes
/// may go every way, but only the longest path of the original, where they all share one loop.
double relativeCost(llvm::Function &code, const Residual &residual, double guardCost, bool countsUnrolling);

} // namespace hone::tables
