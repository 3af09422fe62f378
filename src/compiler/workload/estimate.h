#pragma once

#include "model/workload.h"

#include <llvm/IR/PassManager.h>

namespace hone::workload {

/// The launch that an estimate is for.
struct LaunchSizes {
  std::array<uint64_t, 3> grid, block;
  unsigned multiprocessors;

  double blocks() const { return static_cast<double>(grid[0] * grid[1] * grid[2]); }
  uint64_t threads() const { return block[0] * block[1] * block[2]; }
  double warps() const { return static_cast<double>(llvm::divideCeil(threads(), 32)); }
};

/// What the emulator would count for the launch, from the code alone.
model::Workload estimate(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses,
                         const LaunchSizes &launch);

} // namespace hone::workload
