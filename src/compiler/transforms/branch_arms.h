#pragma once

#include "compiler/ir/remarks.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Dominators.h>

namespace hone::transforms {

/// A kernel, divided at the edge into the arm that needs the most registers.
struct BranchArms {
  using Blocks = llvm::SmallPtrSet<const llvm::BasicBlock *, 16>;

  /// Why the kernel cannot be split, if so. Nothing else is then valid.
  ir::Refusal refusal;
  /// The first block of the heavy arm. It has one predecessor.
  llvm::BasicBlock *heavy = nullptr;
  /// What a thread may run before it takes that edge, after it, and if it never does. The last two share the
  /// blocks where the arms have joined again.
  Blocks before;
  Blocks after;
  Blocks light;

  const llvm::Instruction &branch() const { return *heavy->getSinglePredecessor()->getTerminator(); }
};

/// Finds the edge, and checks that the threads which take it could run later than all others.
BranchArms findArms(llvm::Function &kernel, const llvm::DominatorTree &dominators,
                    llvm::FunctionAnalysisManager &analyses);

} // namespace hone::transforms
