#pragma once

#include "protocol/variant.h"

#include <llvm/IR/PassManager.h>

namespace hone::analysis {

/// Whether and how the runtime can run a kernel twice and compare the results. Its extents must have been
/// measured.
protocol::Shadowing describeShadowing(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::analysis
