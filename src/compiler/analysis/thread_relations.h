#pragma once

#include <llvm/IR/Function.h>

namespace hone::analysis {

// What ties a kernel's threads to each other, and so forbids running them in other groups or another order.

/// A barrier or a warp collective, or a call that may hold one.
bool isCollective(const llvm::Instruction &instruction);

/// For a module with one kernel.
bool usesSharedMemory(const llvm::Function &kernel);

/// Its result depends on the order in which the threads run.
bool showsOrder(const llvm::Instruction &instruction);

} // namespace hone::analysis
