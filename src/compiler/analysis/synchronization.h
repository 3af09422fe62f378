#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

namespace hone::analysis {

/// Whether the function, or one that it calls, has a barrier, a fence or a poll of a flag.
bool synchronizes(llvm::Function &function);

/// The instructions of a function that may execute after one of those that were added.
class LaterInstructions {
public:
  void add(const llvm::Instruction &earlier);
  bool contains(const llvm::Instruction &instruction) const;

private:
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::Instruction *> earliest_;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> wholeBlocks_;
};

/// The instructions that are entitled to see what another thread has written to global memory meanwhile:
/// those after a fence or a poll, and those after a barrier in a kernel that writes before one.
LaterInstructions findSynchronizedCode(llvm::Function &function);

} // namespace hone::analysis
