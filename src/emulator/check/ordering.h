#pragma once

#include "emulator/machine/lanes.h"

#include <memory>
#include <vector>

namespace hone::emulator {

/// Which accesses of a cluster's threads are sure to come before which others: "happens before", by vector
/// clocks. One counter gives all threads their time. Threads that know the same share one clock, and what the
/// lanes of a warp know of each other is kept apart, so the usual ways to synchronise cost little.
class Ordering {
public:
  /// For each thread, the time up to which its accesses are known.
  using Clock = std::vector<uint32_t>;
  using SharedClock = std::shared_ptr<const Clock>;

  struct Stamp {
    uint32_t time = 0;
    /// A warp's number in the cluster × 32 + a lane, or an agent.
    uint32_t thread = 0;
  };

  /// The time of an asynchronous copy that nobody has waited for.
  static constexpr uint32_t unfinished = UINT32_MAX;
  /// These follow the threads, and stand for the hardware that makes such copies.
  static constexpr unsigned agents = 32;

  /// Where threads leave what they know for others: a barrier, or a flag in memory.
  class SyncObject {
    friend Ordering;
    Clock clock_;
    /// The last that was merged into it, and the last that it was merged into, with the result.
    SharedClock lastReleased_, lastAcquirer_, lastAcquired_;
  };

  explicit Ordering(unsigned warps) : warps_(warps) {}

  Stamp stamp(unsigned thread) const { return {now_, thread}; }
  /// Its time is later than that of all accesses so far.
  Stamp freshStamp(unsigned thread) {
    tick();
    return stamp(thread);
  }
  bool precedesAll(uint32_t time) const { return time <= floor_; }
  bool precedes(Stamp earlier, unsigned thread) const {
    if (precedesAll(earlier.time))
      return true;
    const View &view = warps_[thread / warpSize];
    const unsigned lane = thread % warpSize;
    if (earlier.thread / warpSize == thread / warpSize &&
        (earlier.thread == thread ? earlier.time != unfinished
                                  : earlier.time <= view.peers[lane][earlier.thread % warpSize]))
      return true;
    return view.known[lane] && earlier.time <= (*view.known[lane])[earlier.thread];
  }

  /// All that has happened comes before all that follows.
  void joinAll() { floor_ = tick(); }
  void joinLanes(unsigned warp, Mask lanes);
  void release(SyncObject &sync, unsigned warp, Mask lanes);
  /// The stamp for what the agent has done, which those who acquire the object will know.
  Stamp releaseAgent(SyncObject &sync, unsigned agent);
  void acquire(SyncObject &sync, unsigned warp, Mask lanes);

  /// Whether its counter is so far on that it should be replaced between two clusters.
  bool isOld() const { return now_ > unfinished / 4; }

private:
  struct View {
    std::array<SharedClock, warpSize> known;
    std::array<Lanes<uint32_t>, warpSize> peers{};
  };

  /// Time stops rather than wraps, which can only hide races.
  uint32_t tick() { return now_ < unfinished - 1 ? now_++ : now_; }
  Clock &open(SyncObject &sync) const;

  std::vector<View> warps_;
  uint32_t now_ = 1, floor_ = 0;
};

} // namespace hone::emulator
