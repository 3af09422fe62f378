#pragma once

#include "compiler/analysis/binding_times.h"
#include "compiler/tables/static_values.h"

namespace hone::tables {

/// What is left of a kernel once its static values have been computed.
struct Residual {
  /// Costs are rough counts of machine instructions.
  struct Block {
    const llvm::BasicBlock *original = nullptr;
    double cost = 0;
    /// The cost that the tables have saved in this block.
    double savedByTables = 0;
    /// What unrolling has saved, which may have been possible without them.
    double savedOtherwise = 0;
    /// A guess of how often it runs, from the loops that are left.
    double frequency = 1;
  };

  llvm::DenseMap<const llvm::BasicBlock *, Block> blocks;
  /// Whether the contents of a table have decided a branch.
  bool steered = false;
  /// Whether a loop stays rolled from some iteration on, as the budget or the snapshot had run out.
  bool truncated = false;
  /// Whether the evaluation was stopped, as it reached twice its budget even with its loops left rolled.
  bool abandoned = false;
};

struct ResidualPlan {
  /// The size from which no more iterations are unrolled, in instructions of the residual.
  size_t budget;
  /// The loops that get a search mark, and their generic form beside it.
  llvm::SmallPtrSet<const llvm::Loop *, 4> searches;
};

/// Fills `target`, an empty function of the same type, with a copy of each of `source`'s blocks for each
/// static state that reaches it. `source` must be in LCSSA form, with simplified loops. Dynamic values that
/// outlive their block are left in allocas.
Residual buildResidual(llvm::Function &source, const llvm::LoopInfo &loops,
                       const analysis::BindingTimes &times, StaticEvaluator &evaluator,
                       const ResidualPlan &plan, llvm::Function &target);

} // namespace hone::tables
