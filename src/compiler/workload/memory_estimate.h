#pragma once

#include "compiler/workload/typical_runs.h"

namespace hone::workload {

struct MemoryEstimate {
  /// Of one block.
  model::PipeLoad load;
  /// Its waits are those of single loads.
  model::Locality locality;
  model::Amounts<model::Event> events;
  double turnsAtHottestSpot = 0;
  /// For each load that goes to the caches, the chance that it brings something new to its block.
  llvm::DenseMap<const llvm::Instruction *, double> novelty;
  /// The stores that do.
  llvm::DenseSet<const llvm::Instruction *> stores;
};

MemoryEstimate estimateMemory(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses,
                              const Launch &launch, const RunsByBlock &runs);

} // namespace hone::workload
