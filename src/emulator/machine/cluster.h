#pragma once

#include "emulator/machine/thread_block.h"

namespace hone::emulator {

/// Blocks that run together on one worker, and can see each other's shared memory. Unless the launch says
/// otherwise there is just one. A Cluster is reused for many.
class Cluster {
public:
  /// From this bit up, a shared address holds 1 more than its block's rank, or 0 for the running block.
  static constexpr unsigned rankShift = 24;
  template <class W> static W inBlockOfRank(W address, uint32_t rank) {
    return (address & ~W{UINT32_MAX << rankShift}) | (rank + 1) << rankShift;
  }

  /// Binds the cluster to a launch; `start` then picks a place in its grid.
  void prepare(const Launch &launch, LaunchOutput &output);
  void start(uint64_t index);

  /// True once all blocks have finished; false if it should be run again after others have had a turn.
  bool run();

  /// After `run` has given false: whether all that its threads did was to see the same again in memory.
  bool onlyPolls() const;
  /// After `run` has given false: whether all threads only wait, so that none will ever do anything new
  /// unless something outside the cluster changes memory. It compares with earlier calls, so the first few
  /// give false.
  bool onlyWaits();
  /// Throws the Fault that says where a thread waits.
  [[noreturn]] void reportDeadlock() const;
  /// Must be called if memory has been freed since the last `run`.
  void forgetAllocations();

  /// Empty if there is no such block.
  std::span<std::byte> sharedMemoryOf(unsigned rank) const;

  /// The cluster's barrier. Each thread counts its own arrivals, and one that has exited is not waited for.
  void arrive(Warp &warp);
  bool allHaveArrived(uint32_t times) const;
  /// Tells that threads which spin may now go on, so that `run` gives them another turn.
  void noteRelease() { anyReleased_ = true; }

  const Launch &launch() const { return *launch_; }
  /// Null unless the kernel is watched.
  Observer *observer() const { return observer_.get(); }
  std::span<const std::unique_ptr<ThreadBlock>> blocks() const { return std::span(blocks_).first(size_); }

private:
  bool runBlocks();

  const Launch *launch_ = nullptr;
  std::vector<std::unique_ptr<ThreadBlock>> blocks_;
  size_t size_ = 0;
  Mask unfinished_ = 0;
  bool anyReleased_ = false;
  std::unique_ptr<Observer> observer_;
};

} // namespace hone::emulator
