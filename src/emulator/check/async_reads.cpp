#include "emulator/check/async_reads.h"

#include <fmt/format.h>

namespace hone::emulator {

void AsyncReads::await(ClusterView &view, RaceCheck &races, uint64_t groups) {
  using enum ClusterView::Finding;
  for (; !reads_.empty() && group_ - reads_.front().group > groups; reads_.pop_front()) {
    const auto &[group, read, range] = reads_.front();
    const std::optional<RaceFinder::Access> write =
        races.finder.writeSince(read.stamp.time, range.offset, range.size);
    // It is read once more, so that a later write must be ordered after the wait.
    if (!write)
      races.record({races.ordering.stamp(read.stamp.thread), read.site, read.action}, range);
    else if (view.isNew(Race, read.site, write->site))
      view.report(
          Race, read.site, write->site,
          fmt::format("a race on shared address {:#x}: a write, at {}, comes before {} has waited for its "
                      "asynchronous read, at {}",
                      view.sharedAddressOf(range), view.describeSite(write->site),
                      view.describeThread(read.stamp.thread), view.describeSite(read.site)));
  }
}

} // namespace hone::emulator
