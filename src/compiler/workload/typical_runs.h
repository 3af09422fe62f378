#pragma once

#include "compiler/schedule/schedule.h"
#include "compiler/workload/launch.h"
#include "model/workload.h"

#include <llvm/IR/PassManager.h>

namespace hone::workload {

/// How often a basic block runs.
struct Runs {
  /// In the mean over warps, and for the warp of a block that runs it most.
  double mean = 0, most = 0;
  /// Whether no more than one lane of a warp was seen in it.
  bool byOneLane = true;
  /// Whether it lies in a loop whose trips are guessed.
  bool isGuessed = false;
};
using RunsByBlock = llvm::DenseMap<const llvm::BasicBlock *, Runs>;

/// Follows a few threads from all over the launch, whose indices are below `extents`. Their indices decide
/// some branches and the trips of some loops. At any other branch they take both arms, unless one is marked
/// as unlikely.
RunsByBlock countRuns(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, const Launch &launch,
                      const schedule::Indices &extents);

} // namespace hone::workload
