#pragma once

#include <llvm/IR/Value.h>

namespace hone::analysis {

/// Whether it is plainly computed from the thread's index or its stack. LLVM's own analysis takes each sealed
/// operation and each field of a parameter to vary. `acrossCalls` follows device functions' parameters and
/// results.
bool mayVaryByThread(const llvm::Value *value, bool acrossCalls = true);

/// Whether neighbouring threads may have it far apart: it comes from their own data, or from a hash of their
/// index.
bool isErratic(const llvm::Value *value);

/// Whether it is plainly computed from only the parameters and the shape of the launch.
bool isSameForLaunch(const llvm::Value *value, unsigned depth = 0);

} // namespace hone::analysis
