#pragma once

#include "model/issue_cost.h"
#include "model/workload.h"

#include <span>

namespace hone::model {

/// The start of code that ptxas schedules as one piece: basic blocks that predicates or collectives join, up
/// to a real branch, a barrier or a call.
struct Region {
  /// When it needs the loads that earlier regions have left in flight.
  enum class Needs : uint8_t { Never, WithItsOwn, First };

  /// But for the waits for its loads.
  Chain chain;
  /// The groups of its own loads that it waits for, one after another.
  unsigned rounds = 0;
  /// If it is a loop, the trips whose loads are in flight together.
  unsigned tripsTogether = 1;
  Needs needs = Needs::Never;
  /// The groups of asynchronous copies that are in flight together, which it waits for one in each run.
  uint16_t stages = 1;
};

/// What one warp spends on a basic block.
struct BlockCost {
  unsigned instructions = 0;
  PipeLoad load;
  /// The one that it starts, if any.
  std::optional<Region> region;
};

/// How an instruction that may reach global or local memory, or an atomic, is carried out.
struct AccessCost {
  static constexpr uint16_t leftInFlight = 0, neverAwaited = UINT16_MAX;

  /// The loads of a region that have the same number are in flight together. It counts from 1.
  uint16_t round = neverAwaited;
  bool bypassesL1 : 1 = false;
  /// For atomics: whether the lanes that have one address make one update.
  bool combinesLanes : 1 = false;
  bool isFloat : 1 = false;
  /// For atomics in shared memory: whether ptxas makes a loop of compare-and-swap.
  bool retries : 1 = false;
};

struct BodyCost {
  std::vector<BlockCost> blocks;
  /// By instruction.
  std::vector<std::optional<AccessCost>> accesses;
  /// Whether a loop takes numbers from one counter in global memory, as from a queue of work.
  bool drawsFromCounter = false;
  /// Whether it uses what an atomic or a volatile load reads from global memory, and whether in a loop.
  bool polls = false, pollsInLoop = false;
};

/// `blockOf` has the basic block of each instruction, where barriers and calls end one too.
BodyCost bodyCost(const ptx::Body &body, std::span<const IssueCost> issueCosts,
                  std::span<const unsigned> blockOf);

/// ptxas keeps about so many loads of a thread in flight, as more would cost it registers.
constexpr unsigned mostLoadsInFlight = 16;

} // namespace hone::model
