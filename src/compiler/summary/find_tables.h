#pragma once

#include "compiler/analysis/hints.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/remarks.h"

#include <llvm/Analysis/LoopInfo.h>

#include <map>
#include <span>

namespace hone::summary {

struct KernelTables {
  std::vector<protocol::TableUse> tables;
  /// The numbers in the launch that decide which of their bytes are read.
  std::set<protocol::Place> indices;
};

/// The tables whose contents may be worth folding. `variables` are those that a variant gets by address.
KernelTables findTables(llvm::Function &kernel, const analysis::KernelMemory &memory,
                        const llvm::LoopInfo &loops, std::span<const std::string> variables,
                        const analysis::Hints &hints);

/// For each buffer or variable that is read as a table would be: the first such read, and why it is none.
struct TableCandidate {
  const llvm::LoadInst *read;
  /// Why it is not among the summary's tables; nothing if it is.
  ir::Refusal refusal;
};
std::map<protocol::TableSource, TableCandidate>
reviewTables(llvm::Function &kernel, const analysis::KernelMemory &memory, const llvm::LoopInfo &loops,
             const protocol::KernelSummary &summary, const analysis::Hints &hints);

} // namespace hone::summary
