#pragma once

#include "emulator/check/race_check.h"

#include <map>

namespace hone::emulator {

/// The check of the barriers of warps, blocks and the cluster. It reports those that not all of their threads
/// reach, and tells the check of races what each orders.
class BarrierCheck {
public:
  /// An instruction, and the block of the kernel from which it was reached.
  struct Visit {
    uint32_t site = 0;
    const BasicBlock *inKernel = nullptr;
  };

  BarrierCheck(ClusterView &view, RaceCheck &races) : view_(view), races_(races), warps_(view.warpCount()) {}
  void start();

  /// That of the running instruction.
  Visit visitOf(const Warp &warp) const;
  /// The last store of a thread to shared or global memory shows whether it has gone round a barrier.
  void noteStore(const Warp &warp, unsigned lane, Visit visit) {
    warps_[view_.numberOf(warp)].lastStores[lane] = visit;
  }

  void synchronizeWarp(const Warp &warp, const Lanes<Mask> &members);
  /// `mustMatch` if all threads of the block must use this same instruction.
  void arriveInBlock(const Warp &warp, unsigned barrier, bool ofWholeBlock, bool mustMatch);
  void open(const ThreadBlock &block, unsigned barrier, Mask waitingWarps, bool allWait);
  void arriveInCluster(const Warp &warp);
  void passClusterBarrier(const Warp &warp);

private:
  struct WarpState {
    /// The lanes that have been seen to exit.
    Mask exited = 0;
    std::array<Visit, warpSize> lastStores{};
  };

  struct BarrierState {
    Ordering::SyncObject sync;
    /// The first to arrive at a barrier of the whole block.
    std::optional<Visit> first;
    unsigned firstThread = 0;
    bool mustMatch = false;
  };

  void checkExitedThreads(const ThreadBlock &block, const BarrierState &barrier);
  bool leadsTo(const BasicBlock *from, const BasicBlock *to);
  Ordering::SyncObject &clusterSyncOf(const Warp &warp);

  ClusterView &view_;
  RaceCheck &races_;
  std::vector<WarpState> warps_;
  /// By a block's rank and the barrier's number.
  std::map<std::pair<unsigned, unsigned>, BarrierState> barriers_;
  /// A thread can be at most one arrival ahead of the others, so two of these take turns.
  std::array<Ordering::SyncObject, 2> clusterSyncs_;
  std::map<std::pair<const BasicBlock *, const BasicBlock *>, bool> reachability_;
};

} // namespace hone::emulator
