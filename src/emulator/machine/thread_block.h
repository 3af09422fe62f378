#pragma once

#include "emulator/machine/warp.h"

namespace hone::emulator {

/// A block that is being run: its warps, shared memory and barriers. One is reused for many.
class ThreadBlock {
public:
  struct Barrier {
    Mask waitingWarps = 0;
    unsigned arrivedWarps = 0;
    /// 0 for all that have not finished.
    unsigned expectedWarps = 0;
    unsigned votes = 0;
    unsigned trueVotes = 0;
  };

  /// Binds the block to a launch; `start` then picks a place in its grid.
  void prepare(const Launch &launch, LaunchOutput &output, Cluster &cluster, unsigned rank);
  void start(uint64_t index);

  /// True once the block has finished; false if it should be run again after others have had a turn.
  bool run();
  /// These are for Cluster's functions of the same names.
  bool onlyPolls() const;
  bool onlyWaits();
  [[noreturn]] void reportDeadlock() const;
  void forgetAllocations() { recentAllocations_.fill({}); }

  const Launch &launch() const { return *launch_; }
  Meter *meter() { return output_->footprint ? &meter_ : nullptr; }
  Cluster &cluster() const { return *cluster_; }
  unsigned rank() const { return rank_; }
  std::span<const std::unique_ptr<Warp>> warps() const { return std::span(warps_).first(warpCount_); }
  uint64_t index() const { return index_; }
  const ptx::Extent &coordinates() const { return coordinates_; }
  const Lanes<uint32_t> &threadCoordinates(unsigned warp, unsigned axis) const {
    return threadCoordinates_[warp][axis].words;
  }
  void print(std::string_view text) const { output_->printed[index_] += text; }

  /// The memory of a shared, constant or parameter address, from the space's origin.
  std::span<std::byte> bank(ptx::Space space) const { return banks_[static_cast<size_t>(space)]; }

  uint32_t originOf(ptx::Space space) const { return origins_[space]; }

  /// The allocation that holds `address`; if none does, any other or an empty one. An op mostly stays with
  /// one, so that is cached.
  const Allocation &allocationAt(uint64_t address, const Op &op) {
    Allocation &recent =
        recentAllocations_[reinterpret_cast<uintptr_t>(&op) / sizeof op % recentAllocations_.size()];
    if (!recent.contains(address, 1)) [[unlikely]]
      lookUp(address, recent);
    return recent;
  }

  /// Null if none holds `address`.
  const Allocation *findAllocation(uint64_t address) {
    Allocation &recent = recentAllocations_.back();
    if (!recent.contains(address, 1))
      lookUp(address, recent);
    return recent.contains(address, 1) ? &recent : nullptr;
  }

  /// For a barrier's completion.
  const Barrier &openingBarrier() const { return opening_; }

private:
  /// What device code's malloc has given counts as an allocation of its own.
  [[gnu::noinline]] void lookUp(uint64_t address, Allocation &result) const;
  void arrive(Warp &warp);
  void openIfComplete(Barrier &barrier);

  const Launch *launch_ = nullptr;
  LaunchOutput *output_ = nullptr;
  Cluster *cluster_ = nullptr;
  unsigned rank_ = 0;
  uint64_t index_ = 0;
  ptx::Extent coordinates_{};
  std::vector<std::unique_ptr<Warp>> warps_;
  unsigned warpCount_ = 0;
  unsigned unfinishedWarps_ = 0;
  ptx::Extent shape_{};
  std::vector<std::array<Row, 3>> threadCoordinates_;
  std::vector<Row> shared_;
  std::array<std::span<std::byte>, static_cast<size_t>(ptx::Space::Param) + 1> banks_;
  Origins origins_;
  std::array<Allocation, 64> recentAllocations_;
  std::array<Barrier, barrierCount> barriers_;
  Mask barriersInUse_ = 0;
  Barrier opening_;
  Meter meter_;
};

} // namespace hone::emulator
