#pragma once

#include "emulator/check/async_reads.h"

#include <map>

namespace hone::emulator {

/// The check of asynchronous copies and mbarriers. A copy into shared memory races with every access to its
/// target, even by its own thread, until a thread has waited for it: for its group, or for the phase of the
/// mbarrier that it is tied to.
class CopyCheck {
public:
  CopyCheck(ClusterView &view, ValueCheck &values, RaceCheck &races)
      : view_(view), values_(values), races_(races) {}
  /// Ends the copies that the last cluster left unfinished.
  void start();

  // These are Observer's.
  void copy(const Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
            const std::byte *barrier, bool reduces);
  void commit(const Warp &warp, Observer::Copies kind);
  void await(const Warp &warp, Observer::Copies kind, uint64_t groups);
  void tieTo(const Warp &warp, unsigned lane, const std::byte *barrier);
  void initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier);
  void arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier);
  void completePhase(const std::byte *barrier);
  void passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier);

private:
  struct ThreadCopies {
    /// The targets of small copies, each with the number of its group.
    std::deque<std::pair<uint64_t, SharedRange>> unfinished;
    uint64_t group = 0;
    bool anyTied = false;
    AsyncReads bulk;
  };

  struct PhasedBarrier {
    Ordering::SyncObject current, completed;
    /// Copies that the current phase waits for, and those of earlier phases that no thread has waited for.
    std::vector<SharedRange> awaited, landed;
    unsigned agent = 0;
  };

  ThreadCopies &copiesOf(const Warp &warp, unsigned lane) { return threads_[view_.threadOf(warp, lane)]; }
  void finish(std::vector<SharedRange> &ranges, Ordering::Stamp stamp);
  /// Takes the copies of all mbarriers to be ordered before everything.
  void finishTiedCopies();

  ClusterView &view_;
  ValueCheck &values_;
  RaceCheck &races_;
  std::map<unsigned, ThreadCopies> threads_;
  std::unordered_map<const std::byte *, PhasedBarrier> barriers_;
};

} // namespace hone::emulator
