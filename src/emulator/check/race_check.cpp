#include "emulator/check/race_check.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

using Action = RaceFinder::Action;
using Finding = ClusterView::Finding;

/// Between two barriers. Each has a clock as large as the cluster.
constexpr size_t mostFlags = 1 << 14;

std::string_view describe(const RaceFinder::Access &access) {
  if (access.stamp.time == Ordering::unfinished)
    return "an unfinished asynchronous copy";
  constexpr std::string_view actions[] = {"a read", "a write", "an atomic update"};
  return actions[static_cast<size_t>(access.action)];
}

} // namespace

RaceCheck::RaceCheck(ClusterView &view, ValueCheck &values)
    : ordering(view.warpCount()), finder(ordering, view.sharedBytes(), view.plan.sharedGranule), view_(view),
      values_(values), fenced_(view.warpCount()) {}

void RaceCheck::start() {
  if (ordering.isOld()) {
    ordering = Ordering(view_.warpCount());
    finder = RaceFinder(ordering, view_.sharedBytes(), view_.plan.sharedGranule);
  }
  std::ranges::fill(fenced_, 0);
  joinAll();
}

void RaceCheck::joinAll() {
  ordering.joinAll();
  if (!flags_.empty())
    flags_.clear();
}

void RaceCheck::synchronize(const Warp &warp, unsigned lane, const CheckedAccess &access,
                            const std::byte *flag) {
  const unsigned number = view_.numberOf(warp);
  const auto found = flags_.find(flag);
  if (found != flags_.end() && !access.resultTaints.empty())
    ordering.acquire(found->second, number, laneBit(lane));
  const bool releases = access.releases || (fenced_[number] & laneBit(lane)) ||
                        (access.strength == RaceFinder::Strength::Volatile && view_.plan.pollsVolatile);
  if (access.action != Action::Read && releases && (found != flags_.end() || flags_.size() < mostFlags))
    ordering.release(flags_[flag], number, laneBit(lane));
}

void RaceCheck::report(const Access &access, const Access &conflict, SharedRange range) {
  const auto describeRace = [&] {
    const bool byAgent = conflict.stamp.thread / warpSize >= view_.warpCount();
    return fmt::format(
        "a race on shared address {:#x}: {} in {}, at {}, is not ordered after {}, at {}",
        view_.sharedAddressOf(range), describe(access), view_.describeThread(access.stamp.thread),
        view_.describeSite(access.site),
        byAgent ? "an asynchronous copy"
                : fmt::format("{} in {}", describe(conflict), view_.describeThread(conflict.stamp.thread)),
        view_.describeSite(conflict.site));
  };
  // Lanes may store what they have no use for in one spare place, as CUB's do.
  if (conflict.action == Action::Write && access.action == Action::Write &&
      conflict.stamp.time != Ordering::unfinished && access.stamp.time != Ordering::unfinished &&
      conflict.stamp.thread / warpSize == access.stamp.thread / warpSize)
    values_.noteOverwrite(range, access.stamp.thread, describeRace);
  else if (view_.isNew(Finding::Race, conflict.site, access.site))
    view_.report(Finding::Race, conflict.site, access.site, describeRace());
}

} // namespace hone::emulator
