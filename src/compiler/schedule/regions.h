#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
class PostDominatorTree;
} // namespace llvm

namespace hone::schedule {

/// The code in which the threads that one thread works for may go different ways. Values leave it only
/// through the phis of `join`.
struct Region {
  /// How the members go through it.
  enum class Way : uint8_t {
    /// In lock step if they agree at the branch, and else one after another in a cold loop.
    Agreed,
    /// In lock step through all its blocks, with each access under its member's condition.
    Masked,
    /// One after another, each in a copy of its own.
    InTurn
  };

  /// It begins at this block's terminator.
  llvm::BasicBlock *split;
  /// Null if it lasts until the kernel ends.
  llvm::BasicBlock *join;
  /// Without those two, unless `split` is in a loop that it has whole. In reverse post-order.
  llvm::SmallSetVector<llvm::BasicBlock *, 8> blocks{};
  /// One of each in it, or null.
  const llvm::Instruction *barrier = nullptr, *collective = nullptr;
  /// It is short, and has no loop, call or collective. So it may be masked, or be a part of one that is.
  bool mayBeMasked = false;
  /// For members that differ at the terminator of `split` alone, and for those that may differ further in.
  Way atSplit = Way::InTurn, within = Way::InTurn;
  /// The successor of `split` that stays in its loop, or else that has the work.
  unsigned usualArm = 0;
  /// It lasts until the kernel ends, and nothing has been written before it.
  bool canRestart = false;
};

/// The regions of a kernel's branches. Its loops must be in simplified and closed form.
class Regions {
public:
  /// With `keepsConvergence`, no region can be entered from the side, where lanes would have met.
  Regions(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, bool keepsConvergence);

  /// That of the block's terminator, which may begin earlier. Null if the control flow is too tangled.
  const Region *around(llvm::BasicBlock &branch);
  /// In reverse post-order.
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return order_; }

private:
  llvm::BasicBlock *postDominatorOf(llvm::BasicBlock *block) const;
  Region &from(llvm::BasicBlock &split);
  void describe(Region &region) const;
  bool takesWholeWarp(const Region &region, const llvm::Loop &loop) const;
  llvm::BasicBlock *earlierSplit(const Region &region) const;

  const llvm::DominatorTree &dominators_;
  const llvm::PostDominatorTree &postDominators_;
  const llvm::LoopInfo &loops_;

  const bool keepsConvergence_;
  bool isReducible_;
  llvm::SmallVector<llvm::BasicBlock *> order_;
  llvm::DenseMap<const llvm::BasicBlock *, std::unique_ptr<Region>> bySplit_;
  llvm::DenseMap<const llvm::BasicBlock *, const Region *> byBranch_;
};

} // namespace hone::schedule
