#pragma once

#include "emulator/machine/paths.h"

namespace hone::emulator {

/// Tells a warp that only waits for others from one that works, and says when a loop should yield.
class SpinDetector {
public:
  /// For a new thread block.
  void start();
  /// For each of the warp's turns.
  void startTurn() {
    loopedLong_ = false;
    progressBefore_ = progress;
  }

  /// Notes a look at memory that others may change. Seeing the same again and again is taken for spinning.
  void notePoll(uint64_t observation);
  /// Makes the running path yield at its next back edge.
  void noteFutileWait() { futilePolls_ = pollsBeforeYielding; }
  /// Notes a reading of the clock that may end a loop.
  void noteClock() { ++clockReads_; }

  /// Whether the path at a back edge should let others run. A loop that merely is long yields too, but much
  /// later if the warp has `others`, as that makes its lanes diverge.
  bool shouldYield(const PathScheduler &others) {
    ++iterations_;
    if (futilePolls_ < pollsBeforeYielding &&
        (iterations_ < iterationsBeforeYielding ||
         (!others.all().empty() && iterations_ < iterationsBeforeDiverging)))
      return false;
    loopedLong_ |= futilePolls_ < pollsBeforeYielding;
    futilePolls_ = iterations_ = 0;
    return true;
  }

  /// Whether the warp did nothing in its last turn but see the same again.
  bool onlyPolled() const { return !loopedLong_ && progress == progressBefore_; }
  /// Whether the warp has made no progress, and is in a state that it was in at an earlier call.
  bool repeatsItself(std::span<const Path> paths, LocalMemory &local);

  /// Grows with each change to memory that other threads can see.
  uint64_t progress = 0;

private:
  static constexpr unsigned pollsBeforeYielding = 16;
  static constexpr unsigned iterationsBeforeYielding = 1 << 17, iterationsBeforeDiverging = 1 << 22;

  uint64_t fingerprint(const Path &path, LocalMemory &local) const;

  unsigned iterations_ = 0;
  unsigned futilePolls_ = 0;
  unsigned novelPolls_ = 0;
  std::array<uint64_t, 8> recentPolls_{};
  uint64_t clockReads_ = 0, progressBefore_ = 0;
  bool loopedLong_ = false;
  std::vector<uint64_t> pastStates_;
};

} // namespace hone::emulator
