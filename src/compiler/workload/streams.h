#pragma once

#include "compiler/analysis/affine_accesses.h"
#include "compiler/workload/typical_runs.h"

#include <cmath>

namespace hone::workload {

/// Accesses whose addresses differ only by what is the same for the whole launch, as the points of a stencil
/// or the copies in an unrolled loop do.
struct Stream {
  struct Access {
    const analysis::AffineAccess *affine;
    /// In bytes: the part of its offset that is the same for the launch.
    double offset;
    Runs runs;

    const llvm::Instruction &instruction() const { return *affine->access.instruction; }
    bool writes() const { return affine->access.writes; }
    bool reads() const {
      return !writes() || llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction());
    }
  };
  struct Walk {
    const llvm::Loop *loop;
    double stride, trips;
  };

  llvm::SmallVector<Access, 1> accesses;
  unsigned space = 0;
  double width = 0;
  /// A warp's access to a matrix has so many rows of that width, and else one for each lane.
  double rows = 0, pitch = 0;
  /// In bytes: along each axis of the block and the grid, and for the loops around it, the innermost first.
  std::array<double, analysis::axisCount> axes{};
  llvm::SmallVector<Walk, 2> loops;
  /// Some of those are guessed.
  bool isIrregular = false;
  /// An index comes from memory.
  bool isGather = false;
  /// The most bytes that it can reach.
  double reach = INFINITY;
  /// How many streams have those between them.
  double sharers = 1;
};

/// Those of the accesses that run.
std::vector<Stream> findStreams(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses,
                                const Launch &launch, const RunsByBlock &runs);

} // namespace hone::workload
