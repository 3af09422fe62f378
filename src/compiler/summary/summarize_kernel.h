#pragma once

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/remarks.h"

#include <llvm/Analysis/LoopInfo.h>

namespace hone::summary {

/// All but the fields that concern the whole module.
protocol::KernelSummary summarizeKernel(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

/// What lies behind the summary's `refusal`.
ir::Refusal refuseVariants(llvm::Function &kernel);

} // namespace hone::summary
