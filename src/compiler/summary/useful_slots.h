#pragma once

#include "compiler/summary/find_tables.h"
#include "protocol/kernel_summary.h"

#include <llvm/Analysis/LoopInfo.h>

#include <vector>

namespace hone::summary {

/// The values of a launch that the kernel can profit from knowing, at most `maxSlots` of them. All others
/// stay out of a variant's key, so that a change in them costs nothing.
std::vector<protocol::Slot> findUsefulSlots(llvm::Function &kernel, const analysis::KernelMemory &memory,
                                            const llvm::LoopInfo &loops, const KernelTables &tables,
                                            const analysis::Hints &hints);

} // namespace hone::summary
