#pragma once

#include "compiler/schedule/schedule.h"

#include <llvm/IR/PassManager.h>

namespace hone::schedule {

/// That of the launch which the kernel's module names, with what its facts and its tests of bounds say.
Space spaceOf(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::schedule
