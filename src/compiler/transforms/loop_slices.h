#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace hone::transforms {

/// Some of a loop's instructions, with all that they need and the branches that decide whether they run.
using LoopSlice = llvm::SmallSetVector<llvm::Instruction *, 16>;

/// The dependences among the instructions of a simplified loop whose latch has an exit. Only the header's
/// phis depend on an earlier trip.
class Slicer {
public:
  Slicer(const llvm::Loop &loop, const llvm::PostDominatorTree &postDominators);

  /// For what goes through memory.
  void addDependence(llvm::Instruction &user, llvm::Instruction &needed);

  /// All that the roots need. It stops before each instruction that `isGiven`.
  LoopSlice sliceOf(llvm::ArrayRef<llvm::Instruction *> roots,
                    llvm::function_ref<bool(llvm::Instruction &)> isGiven = {}) const;
  /// The roots, and all that needs them.
  LoopSlice dependantsOf(llvm::ArrayRef<llvm::Instruction *> roots) const;

private:
  llvm::DenseMap<const llvm::Instruction *, llvm::SmallVector<llvm::Instruction *, 3>> needs_, neededBy_;
};

/// Copies the loop's blocks, with those of the slice's instructions that `copies` does not have yet. A branch
/// that is not in the slice goes to where its arms meet, or to `after` if that is outside the loop. Returns
/// the new blocks, the header's first.
llvm::SmallVector<llvm::BasicBlock *> copySlice(const llvm::Loop &loop, const LoopSlice &slice,
                                                const llvm::PostDominatorTree &postDominators,
                                                llvm::BasicBlock &after, llvm::ValueToValueMapTy &copies);

/// Whether one may write what the other reads or writes, in whichever trips they run.
bool mayConflict(llvm::Instruction &first, llvm::Instruction &second, llvm::AAResults &aliases);

} // namespace hone::transforms
