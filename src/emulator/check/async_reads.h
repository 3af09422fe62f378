#pragma once

#include "emulator/check/race_check.h"

#include <deque>

namespace hone::emulator {

/// The shared memory that bulk copies or wgmmas read. It must not change until the wait for their group.
class AsyncReads {
public:
  /// Adds a read by the running instruction to the open group.
  void add(const ClusterView &view, RaceCheck &races, unsigned thread, SharedRange range) {
    reads_.push_back(
        {group_, {races.ordering.freshStamp(thread), view.site, RaceFinder::Action::Read}, range});
  }
  /// The number of the open group.
  uint64_t group() const { return group_; }
  void commit() { ++group_; }
  /// Ends all but the newest `groups`, and reports the writes that came too early.
  void await(ClusterView &view, RaceCheck &races, uint64_t groups);

private:
  struct Read {
    uint64_t group;
    RaceFinder::Access access;
    SharedRange range;
  };

  std::deque<Read> reads_;
  uint64_t group_ = 0;
};

} // namespace hone::emulator
