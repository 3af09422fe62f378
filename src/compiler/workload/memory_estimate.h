#pragma once

#include "compiler/workload/merged_code.h"
#include "compiler/workload/streams.h"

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
  /// The requests that each access becomes, for all members.
  llvm::DenseMap<const llvm::Instruction *, double> copies;
};

MemoryEstimate estimateMemory(llvm::ArrayRef<Stream> streams, const RunsByBlock &runs,
                              const schedule::Schedule &schedule, const MergedCode &code,
                              const Launch &launch);

} // namespace hone::workload
