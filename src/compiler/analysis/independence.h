#pragma once

#include "compiler/analysis/thread_relations.h"
#include "compiler/analysis/variables.h"

namespace hone::analysis {

/// How far a schedule may change which hardware thread runs which of the program's threads. It speaks for
/// the code alone: a cooperative launch, or one with clusters, allows nothing.
struct Independence {
  /// Each level allows all that those before it do.
  enum class Level : uint8_t {
    /// Blocks may wait for each other, or ask where they are in a way that no transform can answer.
    Nothing,
    /// Blocks may be reordered, but each stays on one multiprocessor. A transform that merges blocks must
    /// itself check that they reach the same barriers.
    BlocksWhole,
    /// Warps may be regrouped, but stay whole and in their lane order, since old code counts on lock step.
    WarpsWhole,
    /// No thread touches what another writes, but by integer atomics that commute and whose results are
    /// unused. Threads may go to any lane, warp and block.
    FreeMapping
  };

  Level level;
  /// Why the next level is not reached. Only the last has none.
  Obstacle obstacle;
  /// A kernel that never reads threadIdx.y does the same work twice if blockDim.y is 2, and a variant has no
  /// fact about an axis that it never reads. If nothing else stands in the way of free mapping, these are the
  /// axes whose size a launch must be checked to have at 1.
  Axes freeIfFlat;
  /// Why one warp may not do the work of several of its block, whatever the level.
  Obstacle againstMergingWarps;

  /// The level for launches that are known to have the size 1 along these axes.
  Level levelIfFlat(Axes flat) const {
    return freeIfFlat.any() && (freeIfFlat & ~flat).none() ? Level::FreeMapping : level;
  }
};

/// For a transform that parts the lanes of a warp, whose accesses the program may count on coming in lock
/// step. It refuses unless no thread touches what another writes in global memory. Where that holds only for
/// launches that are flat along some axes, it adds this to the plan's preconditions.
ir::Refusal requireNoConflicts(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::analysis
