#pragma once

#include "variant/kernel_summary.h"

#include <llvm/IR/Function.h>

namespace hone {

/// Fills in all that the summary says of the kernel's own code.
KernelSummary summarizeKernel(llvm::Function &kernel);

} // namespace hone
