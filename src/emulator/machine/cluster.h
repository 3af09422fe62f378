#pragma once

#include "emulator/machine/thread_block.h"

namespace hone::emulator {

/// Blocks that run together on one worker, and can see each other's shared memory. Unless the launch says
/// otherwise there is just one. A Cluster is reused for many.
class Cluster {
public:
  /// From this bit up, a shared address holds 1 more than its block's rank, or 0 for the running block.
  static constexpr unsigned rankShift = 24;

  /// Binds the cluster to a launch; `start` then picks a place in its grid.
  void prepare(const Launch &launch, LaunchOutput &output);
  void start(uint64_t index);

  /// True once all blocks have finished; false if it should be run again after others have had a turn.
  bool run();

  /// Empty if there is no such block.
  std::span<std::byte> sharedMemoryOf(unsigned rank) const;

  /// The cluster's barrier. Each thread counts its own arrivals, and one that has exited is not waited for.
  void arrive(Warp &warp);
  bool allHaveArrived(uint32_t times) const;

private:
  std::span<const std::unique_ptr<ThreadBlock>> blocks() const { return std::span(blocks_).first(size_); }

  const Launch *launch_ = nullptr;
  std::vector<std::unique_ptr<ThreadBlock>> blocks_;
  size_t size_ = 0;
  Mask unfinished_ = 0;
  bool anyArrived_ = false;
};

} // namespace hone::emulator
