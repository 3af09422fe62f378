#pragma once

#include <llvm/IR/PassManager.h>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace hone::analysis {

/// The result of one of the analyses in analyses.def, computed once until the function or a callee changes. A
/// pass that changes code and asks again must first call `invalidate`.
template <class Result> const Result &get(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Drops all that Hone and LLVM know about the function, and with it every reference to a result.
inline void invalidate(llvm::Function &function, llvm::FunctionAnalysisManager &analyses) {
  analyses.invalidate(function, llvm::PreservedAnalyses::none());
}

/// Makes the analyses known to the builder's managers, and their printers to its textual pipelines.
void registerAnalyses(llvm::PassBuilder &builder);

/// A manager with Hone's analyses and LLVM's, for code that is not a pass.
llvm::FunctionAnalysisManager createAnalysisManager();

} // namespace hone::analysis
