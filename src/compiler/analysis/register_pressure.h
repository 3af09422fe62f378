#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

namespace hone::analysis {

/// The 32-bit registers that a value takes. Arguments and constants take none, and predicates have their own.
unsigned registersOf(const llvm::Value &value);

/// For each block, the instructions whose values are still needed at its end.
using LiveValues = llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallPtrSet<const llvm::Value *, 16>>;
LiveValues findLiveValues(const llvm::Function &function);

/// For each block, the most registers that are live in it at once. It only guides choices; ptxas has the last
/// word. `copiesOf` says how often each value would be there, by default once.
llvm::DenseMap<const llvm::BasicBlock *, unsigned>
measurePressure(const llvm::Function &function,
                llvm::function_ref<unsigned(const llvm::Instruction &)> copiesOf = {});

} // namespace hone::analysis
