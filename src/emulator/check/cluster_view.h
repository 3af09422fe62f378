#pragma once

#include "emulator/check/check_plan.h"
#include "emulator/machine/cluster.h"

#include <set>

namespace hone::emulator {

/// A part of the cluster's shared memory, in which the blocks' banks follow each other.
struct SharedRange {
  size_t offset, size;
};

/// Where the checks keep what they know of some bytes.
struct Shadow {
  ptx::Space space;
  /// In the cluster's shared memory, the thread's stack or the allocation.
  size_t offset = 0;
  /// Of a global allocation. Empty if that is not tracked.
  std::span<bool> written{};

  Shadow operator+(size_t bytes) const { return {space, offset + bytes, written}; }
};

/// What all the checks of a cluster share: the numbering of its threads and its shared memory, the
/// instruction that is running, and the reporting of findings.
class ClusterView {
public:
  enum class Finding : uint8_t { Race, Uninitialized, Barrier, WarpBarrier, Product };

  ClusterView(const Cluster &cluster, const CheckPlan &plan);

  size_t warpCount() const { return warpsPerBlock_ * cluster.blocks().size(); }
  unsigned numberOf(const Warp &warp) const { return warp.block->rank() * warpsPerBlock_ + warp.index; }
  unsigned threadOf(const Warp &warp, unsigned lane) const { return numberOf(warp) * warpSize + lane; }

  size_t sharedBytes() const { return bankStride_ * cluster.blocks().size(); }
  bool hasSharedMemory() const { return bankStride_ != 0; }
  size_t bankOf(const ThreadBlock &block) const { return block.rank() * bankStride_; }
  uint32_t sharedAddressOf(SharedRange range) const {
    return kernel.origins[ptx::Space::Shared] + range.offset % bankStride_;
  }
  /// `bytes` are in shared or global memory.
  Shadow shadowOf(const Warp &warp, const std::byte *bytes) const;
  Shadow shadowOf(const Warp &warp, ptx::Space space, uint64_t address, const std::byte *bytes) const;

  std::string describeThread(unsigned thread) const;
  std::string describeSite(uint32_t index) const;
  /// False if this kind of finding has been made for these sites before.
  bool isNew(Finding kind, uint32_t first, uint32_t second) {
    return found_.emplace(kind, first, second).second;
  }
  void report(Finding kind, uint32_t first, uint32_t second, const std::string &text) const;

  const Cluster &cluster;
  const Kernel &kernel;
  const CheckPlan &plan;
  /// The index of the running instruction's site, which calls to the checks are about.
  uint32_t site = 0;

private:
  unsigned warpsPerBlock_;
  /// Between the banks of two blocks.
  size_t bankStride_;
  std::set<std::tuple<Finding, uint32_t, uint32_t>> found_;
};

} // namespace hone::emulator
