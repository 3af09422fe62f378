#pragma once

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/remarks.h"

#include <llvm/Analysis/LoopInfo.h>

namespace hone::summary {

/// All but the fields that concern the whole module.
protocol::KernelSummary summarizeKernel(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

// What lies behind the summary's `refusal` and `readsConstantsInLoop`.
ir::Refusal refuseVariants(llvm::Function &kernel);
const llvm::Instruction *findConstantReadInLoop(const analysis::KernelMemory &memory,
                                                const llvm::LoopInfo &loops,
                                                llvm::ArrayRef<std::string> variables);

} // namespace hone::summary
