#pragma once

#include "compiler/workload/estimate.h"

namespace hone::workload {

using Coordinates = std::array<uint64_t, 3>;

inline Coordinates coordinatesOf(uint64_t index, const Coordinates &sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
}

/// How often a basic block runs.
struct Runs {
  /// In the mean over warps, and for the warp of a block that runs it most.
  double mean = 0, most = 0;
  /// Whether no more than one lane of a warp was seen in it.
  bool byOneLane = true;
};
using RunsByBlock = llvm::DenseMap<const llvm::BasicBlock *, Runs>;

/// Follows a few threads from all over the launch. Their indices decide some branches and the trips of some
/// loops. At any other branch they take both arms, unless one is marked as unlikely.
RunsByBlock countRuns(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, const Launch &launch);

} // namespace hone::workload
