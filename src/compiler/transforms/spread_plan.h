#pragma once

#include "compiler/ir/remarks.h"
#include "compiler/transforms/loop_slices.h"
#include "compiler/transforms/reductions.h"
#include "protocol/formula.h"

#include <llvm/ADT/MapVector.h>

namespace llvm {
class SCEV;

} // namespace llvm

namespace hone::transforms {

/// How the lanes that work for one thread share the trips of one of its loops.
struct SpreadPlan {
  /// Why they cannot, or would gain nothing. Nothing else then counts.
  ir::Refusal refusal{};

  /// The number of the last trip that there can be, from 0.
  const llvm::SCEV *lastTrip = nullptr;
  /// The loop may end before that, as a search does. Lanes then work ahead on trips that may never come.
  bool mayEndEarly = false;
  /// The neighbouring trips that a lane takes in one round.
  unsigned tripsPerLane = 1;

  /// The header's phis that follow from a trip's number.
  llvm::SmallSetVector<llvm::PHINode *, 4> counters{};
  /// Those of which each lane keeps a part.
  llvm::MapVector<llvm::PHINode *, Reduction> reductions{};

  /// All that those go through.
  LoopSlice accumulating{};

  /// What one lane does for a trip, in any order.
  LoopSlice apart{};
  /// What all lanes then do for it, in the order of the trips.
  LoopSlice inOrder{};
  /// The values that go from the first to the second.
  LoopSlice handedOver{};
};

/// The loop must be simplified and in LCSSA form, and no thread may touch what another writes.
SpreadPlan planSpreading(llvm::Loop &loop, unsigned lanes, llvm::FunctionAnalysisManager &analyses);

/// The parameter that a load goes through, with the bytes that the kernel reaches from there. Nothing if
/// those have no bounds.
struct BoundedBuffer {
  llvm::Value *pointer;
  protocol::Place place;
  uint64_t begin;
  protocol::Formula end;
};
std::optional<BoundedBuffer> bufferOf(llvm::LoadInst &load);

} // namespace hone::transforms
