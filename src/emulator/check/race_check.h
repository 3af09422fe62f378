#pragma once

#include "emulator/check/value_check.h"

namespace hone::emulator {

/// The check of races in shared memory. It holds the order of the cluster's accesses, to which the other
/// checks add what their kinds of synchronisation promise.
class RaceCheck {
public:
  using Access = RaceFinder::Access;

  RaceCheck(ClusterView &view, ValueCheck &values);
  RaceCheck(const RaceCheck &) = delete;
  RaceCheck &operator=(const RaceCheck &) = delete;
  void start();

  /// An access that a thread makes now, by the running instruction.
  Access accessBy(const Warp &warp, unsigned lane, RaceFinder::Action action,
                  RaceFinder::Strength strength = RaceFinder::Strength::Plain) const {
    return {ordering.stamp(view_.threadOf(warp, lane)), view_.site, action, strength};
  }
  /// Records an access, and reports a race with an earlier one. `data` is what a write stores, if that is
  /// known.
  void record(const Access &access, SharedRange range, const std::byte *data = nullptr) {
    if (const std::optional<Access> conflict = finder.record(access, range.offset, range.size, data))
      report(access, *conflict, range);
  }

  /// Orders threads by an atomic or volatile access to the bytes at `flag`.
  void synchronize(const Warp &warp, unsigned lane, const CheckedAccess &access, const std::byte *flag);
  void fence(const Warp &warp) { fenced_[view_.numberOf(warp)] |= warp.active; }
  /// All that the cluster has done comes before all that follows.
  void joinAll();

  Ordering ordering;
  RaceFinder finder;

private:
  void report(const Access &access, const Access &conflict, SharedRange range);

  ClusterView &view_;
  ValueCheck &values_;
  /// For each warp, the lanes that have passed a fence.
  std::vector<Mask> fenced_;
  std::unordered_map<const std::byte *, Ordering::SyncObject> flags_;
};

} // namespace hone::emulator
