#pragma once

#include <llvm/IR/Instructions.h>

namespace hone::analysis {

/// Lets floating-point atomics be summed in any order and grouping, as --hone-reorder-atomics does.
void allowReorderingSums(llvm::Module &module);

/// Whether it is an atomic whose result is unused, and of which any number leave the same bits in any order.
/// A floating-point sum counts only where that has been allowed.
bool isOrderFree(const llvm::Instruction &instruction);

/// Whether both are order-free, and also leave the same bits in either order.
bool commute(const llvm::Instruction &first, const llvm::Instruction &second);

/// Whether it is an atomic floating-point sum whose result is unused.
bool isFloatingPointSum(const llvm::Instruction &instruction);

} // namespace hone::analysis
