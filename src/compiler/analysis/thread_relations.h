#pragma once

#include "compiler/analysis/analyses.h"
#include "compiler/ir/remarks.h"

namespace hone::analysis {

/// A Refusal's reason and cure, with the instruction that is to blame.
struct Obstacle {
  /// Null if there is no obstacle.
  const llvm::Instruction *culprit = nullptr;
  llvm::StringRef reason, cure;

  explicit operator bool() const { return culprit; }
  operator ir::Refusal() const {
    return culprit ? ir::refuse(*culprit, reason.str(), cure.str()) : ir::Refusal();
  }
};

/// What ties a kernel's threads to each other or to their place, whatever addresses they touch. Each member
/// is the first such instruction in the kernel or a function that it calls, or null. independence.h draws the
/// level of independence from them.
struct ThreadRelations {
  /// It may wait for another block, another kernel or the host.
  const llvm::Instruction *waitsForOthers = nullptr;
  /// The kernel's first instruction, if its source sets a shape of clusters.
  const llvm::Instruction *clusters = nullptr;
  /// A barrier, or a collective that is not known to stay within a warp.
  const llvm::Instruction *barrier = nullptr;
  const llvm::Instruction *warpCollective = nullptr;
  const llvm::Instruction *sharedMemory = nullptr;
  /// It may wait for a part of its block, by polling shared memory or at a barrier with a count of threads.
  /// Warps that are merged could then wait for themselves.
  const llvm::Instruction *waitsInBlock = nullptr;
  /// A call or inline PTX may write memory that is not among the kernel's accesses.
  const llvm::Instruction *opaqueWrite = nullptr;
  /// Its result or output depends on the order in which the threads run.
  const llvm::Instruction *showsOrder = nullptr;
  /// It does so in another way than by volatile accesses to shared or local memory, or than the next.
  const llvm::Instruction *showsOrderOfWarps = nullptr;
  /// It does so by the rounding of an atomic sum.
  const llvm::Instruction *roundsInOrder = nullptr;
  /// The kernel's own body reads %laneid, or a mask of lanes.
  const llvm::Instruction *readsLane = nullptr;
  /// It reads another special register than those and its indices and shape, such as %smid or %clusterid.
  const llvm::Instruction *readsHardwarePlace = nullptr;
  /// A called function or inline PTX reads a special register, where a transform cannot replace it.
  const llvm::Instruction *hiddenPlaceRead = nullptr;

  /// Why blocks may not run at any time and in any order, with their own indices handed to them.
  Obstacle againstMovingBlocks() const;
  /// Why one warp may not do the work of several of its block.
  Obstacle againstMergingWarps() const;
  /// Why a warp may not leave its block.
  Obstacle againstLeavingBlock() const;
  /// Why a thread may not leave its warp.
  Obstacle againstLeavingWarp() const;
  /// Why the results may show in which order the warps have run. A schedule that `startsInOrder` leaves the
  /// atomic sums of warps as unordered as they were.
  Obstacle againstAnotherOrder(bool startsInOrder) const;
  /// Why the threads' effects may not come in another order.
  Obstacle againstReordering() const;
  /// Why they may not do so without being told their old lanes.
  Obstacle againstChangingLanes() const;
};

/// The first read of a special register whose name matches, by the kernel or a function that it calls.
const llvm::Instruction *findRegisterRead(llvm::Function &kernel, llvm::StringRef names);
/// Of one that may differ between two runs of a launch.
inline const llvm::Instruction *findPlaceOrTimeRead(llvm::Function &kernel) {
  return findRegisterRead(kernel, "n?smid|n?warpid|gridid|clock|globaltimer|pm[0-9]|envreg|current_graph");
}

/// For an atomic floating-point sum.
Obstacle orderOfSums(const llvm::Instruction &atomic);

/// Whether it is a barrier or a warp collective, or a call that may hold one.
bool isCollective(const llvm::Instruction &instruction);

bool isWarpCollective(const llvm::Instruction &instruction);

/// Whether the value is, or is a constant made of, a pointer in the space of shared memory.
bool namesSharedMemory(const llvm::Value *value);

/// Whether it is a collective that may involve more than one warp. A defined function's are in its body.
bool isBarrier(const llvm::Instruction &instruction);

/// Whether it reads an index, a size or the like, which gives a thread the same value each time.
bool readsThreadRegister(const llvm::Instruction &instruction);

} // namespace hone::analysis
