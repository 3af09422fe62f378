#pragma once

#include "model/locality.h"

#include <cstdint>

namespace hone::model {

/// The parts of a multiprocessor that work at a fixed rate. Most count the machine instructions of warps.
enum class Pipe : uint8_t {
  Issue,
  SinglePrecision,
  IntegerMultiply,
  DoublePrecision,
  /// Reciprocals, roots, exponentials, conversions and bit counts.
  Special,
  /// Comparisons, selections, shifts and bitwise operations.
  Logic,
  /// In multiply-adds of halves, or the time of as many.
  Tensor,
  /// Accesses and shuffles.
  LoadStore,
  /// Passes through the L1 cache and shared memory: one for each round of bank conflicts or group of tags.
  L1,
  Count
};
using PipeLoad = Amounts<Pipe>;

/// What a warp goes through, one after another. A wait is for a group of loads that are in flight together.
enum class Step : uint8_t {
  /// Cycles, with every load served by the L1 cache.
  Cycles,
  /// Waits for data that is new to the block.
  FirstTouch,
  /// Waits for data that the block has touched, and that a cache may have kept.
  Reuse,
  /// Waits that end in the L2 at best: atomics, volatile loads and fences.
  L2Trip,
  /// Cycles of other work between loads and their waits.
  Overlap,
  Count
};
using Chain = Amounts<Step>;

/// In cycles, by typical latencies: enough to tell which of two chains is longer.
inline double roughLength(const Chain &chain) {
  constexpr double miss = 400, reuse = 50;
  return chain[Step::Cycles] + miss * (chain[Step::FirstTouch] + chain[Step::L2Trip]) +
         reuse * chain[Step::Reuse];
}

/// What blocks ask of their multiprocessors.
struct BlockWork {
  PipeLoad load;
  /// Of each block's slowest warp between each pair of barriers.
  Chain chain;

  double roughLength() const { return model::roughLength(chain) + load[Pipe::Issue]; }
};

/// Counts that add up over blocks.
enum class Event : uint8_t {
  /// The times that a warp stops at a barrier or for a group of loads from global memory.
  Stops,
  /// Calls of `malloc` and `free`, by threads.
  HeapCalls,
  /// Sectors that atomics update in the L2.
  AtomicSectors,
  /// The requests that stores send to the L2, one for each line, and their bytes.
  StoredLines,
  StoredBytes,
  /// Lines that a warp finds evicted from the cache of constant memory.
  ConstantMisses,
  /// Distinct sectors of the host's memory that are read, and that are written.
  HostSectors,
  /// Words of a warp that functions with machine code of their own save and restore.
  SavedWords,
  /// Instructions of warps that lie outside the hottest code that the instruction cache can hold.
  UncachedInstructions,
  /// The square of each block's rough length, which shows how uneven the blocks are.
  SquaredLength,
  Count
};

/// What a launch asks of a GPU. The emulator counts it, and `hone-jit` estimates it.
struct Workload {
  BlockWork allBlocks;
  BlockWork longestBlock;
  Amounts<Event> events;
  Locality locality;
  /// The turns that atomics take at the few neighbouring lines that have the most. One is an update of a
  /// sector of integers.
  double turnsAtHottestSpot = 0;
  /// The machine instructions that run at least once.
  double instructionsReached = 0;

  /// Uneven blocks act like so many even ones, which are fewer and longer. Infinite if their lengths are
  /// unknown.
  double workingBlocks() const;

  /// For `count` blocks that are alike.
  void addBlocks(const BlockWork &block, double count = 1);
  /// Takes in other blocks of the same launch.
  void merge(const Workload &other);
  /// Lets the blocks so far stand for `factor` times as many.
  void scale(double factor);
};

} // namespace hone::model
