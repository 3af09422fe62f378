#pragma once

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/kernel_writes.h"

#include <map>

namespace hone::analysis {

/// Whether they are in different variables, or in buffers that the runtime has checked to be apart.
bool areInDifferentObjects(const AffineAccess &first, const AffineAccess &second,
                           const ir::KnownFacts &facts);

/// Tells which threads may touch one byte through two accesses. It keeps what it has found about each, so
/// one finder should serve all pairs of a kernel.
class ConflictFinder {
public:
  explicit ConflictFinder(const Variables &variables) : variables_(variables) {}

  /// The axes along which two threads may differ, if one makes `first` and the other `second`, in any trips,
  /// and they touch the same byte. With none, only a thread itself touches what it touched. With only those
  /// of the block, no two blocks meet. The accesses may be the same.
  Axes axesOfConflict(const AffineAccess &first, const AffineAccess &second);

private:
  class Proof;

  const Variables &variables_;
  std::map<const AffineAccess *, std::map<Polynomial, llvm::SmallVector<Polynomial, 2>>> upperBounds_;
};

} // namespace hone::analysis
