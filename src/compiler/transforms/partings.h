#pragma once

#include "compiler/ir/remarks.h"

#include <llvm/IR/PassManager.h>

namespace llvm {
class SCEV;
} // namespace llvm

namespace hone::transforms {

/// A place where the data sends the lanes of a warp different ways: a branch, or a loop with a count for
/// each.
struct Parting {
  static constexpr unsigned ways = 32;

  ir::Refusal refusal;
  /// It ends in the branch, or leads into the loop.
  llvm::BasicBlock *block = nullptr;
  /// The branch, or the loop's.
  const llvm::Instruction *culprit = nullptr;
  /// How often the loop repeats, or null for a branch.
  const llvm::SCEV *repeats = nullptr;
  /// The blocks that a thread may run until it first gets there, that one included.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> before;
  /// Their writes to global memory. The way does not depend on them.
  llvm::SmallVector<const llvm::Instruction *> writes;

  /// Computes a number from 1 to `ways` - 1 at the end of the block. Threads with the same one run alike.
  llvm::Value *createWay(llvm::FunctionAnalysisManager &analyses) const;
};

/// The one that decides over the most work, of those that a thread can come to without effects.
Parting findParting(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::transforms
