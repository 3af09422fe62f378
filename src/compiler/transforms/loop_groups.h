#pragma once

#include "compiler/ir/remarks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PassManager.h>

namespace hone::transforms {

/// The instructions of a loop that some of its stores and results need, with the branches that decide whether
/// they run. Groups may share instructions, which each then computes for itself.
using LoopGroup = llvm::SmallSetVector<llvm::Instruction *, 16>;

struct LoopGroups {
  /// Why the loop is better left whole, if so.
  ir::Refusal refusal;
  llvm::SmallVector<LoopGroup, 4> groups;
  /// The registers that the whole loop holds from one iteration to the next.
  unsigned registers = 0;
};

/// For a kernel none of whose loops is worth looking into.
protocol::Remark refuseLightLoops(const llvm::Function &kernel);

/// Divides a simplified loop in LCSSA form into groups that could each run to its end before the next starts.
LoopGroups findGroups(llvm::Loop &loop, llvm::FunctionAnalysisManager &analyses);

/// Whether one may write what the other reads or writes, in whichever iterations they run.
bool mayConflict(const llvm::Instruction &first, const llvm::Instruction &second, llvm::AAResults &aliases);

} // namespace hone::transforms
