#pragma once

#include "compiler/analysis/memory_accesses.h"
#include "protocol/facts.h"

namespace hone::facts {

/// Adds to the extent the limits that these accesses, which are all that go through one pointer, keep to at
/// each launch. It adds none unless each has one.
void addLaunchLimits(llvm::ArrayRef<const analysis::MemoryAccess *> accesses, protocol::Extent &extent,
                     llvm::FunctionAnalysisManager &analyses);

} // namespace hone::facts
