#pragma once

#include "compiler/analysis/thread_relations.h"
#include "compiler/transforms/reductions.h"
#include "protocol/formula.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace hone::transforms {

/// An atomicInc or atomicDec. Its limit is the same for the whole launch.
struct Wrapping {
  llvm::AtomicRMWInst::BinOp operation;
  llvm::Value *limit;

  bool operator==(const Wrapping &) const = default;
};

/// Global memory of which a block keeps a copy, which it adds to the original when it ends.
struct PrivateCopy {
  Reduction reduction;
  /// The same for the whole launch.
  llvm::Value *base;
  /// The bytes from there to the first element.
  int64_t offset;
  /// The most elements. Atomics on any others go to the original.
  uint64_t elements;
  /// The bytes from `base` that may be copied, if only the launch knows them.
  std::optional<protocol::Formula> limit{};
  /// Each thread keeps its part of the one element in a register.
  bool isCell = false;
  /// The cell only counts the steps of this.
  std::optional<Wrapping> wrapping{};
};

/// What can be done for one atomic whose result is unused.
struct AtomicTarget {
  llvm::AtomicRMWInst *atomic;
  Reduction reduction;
  /// The outermost loop that it can be taken out of, or null.
  const llvm::Loop *loop = nullptr;
  /// Its place among the copies, if it has one.
  std::optional<size_t> copy{};
  /// The lanes of a warp may well have one address, and ptxas would not combine them.
  bool mayCombineLanes = false;
};

struct AtomicTargets {
  /// Only those for which something can be done.
  llvm::SmallVector<AtomicTarget> targets;
  llvm::SmallVector<PrivateCopy> copies;
  /// Why there are none, if so.
  ir::Refusal refusal;
};

/// The kernel's loops must be in simplified and closed form.
AtomicTargets findAtomicTargets(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

/// Why a barrier may not be added where the threads of a block end.
analysis::Obstacle againstNewBarriers(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

} // namespace hone::transforms
