#pragma once

#include "model/issue_cost.h"
#include "model/workload.h"

#include <span>

namespace hone::model {

/// What one warp spends on a basic block.
struct BlockCost {
  unsigned instructions = 0;
  UnitLoad units;
  /// Of its longest chain of dependent instructions, or of issuing them all if that takes longer.
  double cycles = 0;
  /// How many loads from global memory it waits for one after another.
  unsigned loadRounds = 0;
};

/// `blockOf` has the basic block of each instruction; blocks are numbered in the order of the text.
std::vector<BlockCost> blockCosts(const ptx::Body &body, std::span<const IssueCost> issueCosts,
                                  std::span<const unsigned> blockOf);

} // namespace hone::model
