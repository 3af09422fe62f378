#pragma once

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class LazyValueInfo;
class ScalarEvolution;
} // namespace llvm

namespace hone::analysis {

/// Joins what LLVM's two range analyses know: one sees the conditions on the way, the other the loops.
class ValueRanges {
public:
  ValueRanges(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

  /// The values that an integer can have when `context` executes.
  llvm::ConstantRange at(llvm::Value *value, llvm::Instruction *context);
  /// The values that it can have, on no condition.
  llvm::ConstantRange anywhere(llvm::Value *value);
  /// The distance in bytes from `base` to `pointer`, which is derived from it, when `context` executes.
  llvm::ConstantRange offsetAt(llvm::Value *pointer, llvm::Value *base, llvm::Instruction *context);

private:
  llvm::ConstantRange at(llvm::Value *value, llvm::Instruction *context, unsigned depth);

  llvm::LazyValueInfo &conditions_;
  llvm::ScalarEvolution &evolution_;
};

} // namespace hone::analysis
