#pragma once

#include "compiler/ir/remarks.h"
#include "compiler/transforms/loop_slices.h"

#include <llvm/IR/PassManager.h>

namespace hone::transforms {

struct LoopGroups {
  /// Why the loop is better left whole, if so.
  ir::Refusal refusal;
  /// They may share instructions, which each then computes for itself.
  llvm::SmallVector<LoopSlice, 4> groups;
  /// The registers that the whole loop holds from one iteration to the next.
  unsigned registers = 0;
};

/// For a kernel none of whose loops is worth looking into.
protocol::Remark refuseLightLoops(const llvm::Function &kernel);

/// Divides a simplified loop in LCSSA form into groups that could each run to its end before the next starts.
LoopGroups findGroups(llvm::Loop &loop, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::transforms
