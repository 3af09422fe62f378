#pragma once

#include <llvm/IR/Instructions.h>

namespace hone::ir {

/// Moves the local arrays of a fixed size to a new entry block. Anywhere else, they would be allocated as the
/// kernel runs.
inline void moveAllocas(llvm::BasicBlock &formerEntry, llvm::BasicBlock &entry) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(formerEntry))
    if (const auto *array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        array && llvm::isa<llvm::Constant>(array->getArraySize()))
      instruction.moveBefore(entry, entry.end());
}

} // namespace hone::ir
