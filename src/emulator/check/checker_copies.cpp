// A copy into shared memory races with every access to its target, even by its own thread, until a thread has
// waited for it: for its group, or for the phase of the mbarrier that it is tied to. Likewise, what a bulk
// copy or a wgmma reads there must not change until the wait for its group.

#include "emulator/check/checker.h"

#include <fmt/format.h>

namespace hone::emulator {

using ptx::Space;
using Action = RaceFinder::Action;

void Checker::copyAsync(Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
                        const std::byte *barrier, bool reduces) {
  const Place target = placeOf(warp, to.data()), source = placeOf(warp, from.data());
  const unsigned thread = threadOf(warp, lane), granule = kernel_.sharedGranule;
  if (source.space == Space::Shared && !from.empty()) {
    recordShared({ordering_.stamp(thread), site, Action::Read}, {source.offset, from.size()});
    if (!barrier)
      holdSource(stateOf(warp).copies[lane].bulk, warp, lane, {source.offset, from.size()});
  }
  for (unsigned done = 0; done < to.size(); done += granule) {
    const auto within = [&](const Place &place) {
      return Place{place.space, place.offset + done, place.written};
    };
    store(warp, lane, within(target), std::min<size_t>(granule, to.size() - done),
          done < from.size() ? load(warp, lane, within(source), granule, true) : 0);
  }
  if (target.space != Space::Shared)
    return;
  const Range range{target.offset, to.size()};
  if (reduces)
    recordShared({ordering_.stamp(thread), site, Action::Update, RaceFinder::Strength::Atomic}, range);
  else
    recordShared({{Ordering::unfinished, thread}, site, Action::Write}, range,
                 from.size() == to.size() ? from.data() : nullptr);
  if (barrier) {
    phasedBarriers_[barrier].awaited.push_back(range);
  } else {
    ThreadCopies &copies = stateOf(warp).copies[lane];
    copies.unfinished.emplace_back(copies.group, range);
  }
}

void Checker::commitCopies(const Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) { ++stateOf(warp).copies[lane].group; });
}

void Checker::awaitCopies(const Warp &warp, uint64_t groups) {
  forEachLane(warp.active, [&](unsigned lane) {
    ThreadCopies &copies = stateOf(warp).copies[lane];
    for (auto &list = copies.unfinished; !list.empty() && copies.group - list.front().first > groups;
         list.pop_front())
      races_.finish(list.front().second.offset, list.front().second.size,
                    ordering_.stamp(threadOf(warp, lane)));
    // Copies that can be waited for in both ways are not followed further.
    if (std::exchange(copies.anyTied, false))
      for (auto &[place, barrier] : phasedBarriers_) {
        finishCopies(barrier.awaited, {});
        finishCopies(barrier.landed, {});
      }
  });
}

void Checker::commitBulkCopies(const Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) { ++stateOf(warp).copies[lane].bulk.group; });
}

void Checker::awaitBulkCopies(const Warp &warp, uint64_t groups) {
  forEachLane(warp.active, [&](unsigned lane) { releaseSources(stateOf(warp).copies[lane].bulk, groups); });
}

void Checker::holdSource(HeldSources &held, const Warp &warp, unsigned lane, Range range) {
  held.reads.push_back({held.group, {ordering_.freshStamp(threadOf(warp, lane)), site, Action::Read}, range});
}

/// Each is read once more, so that a later write must be ordered after the wait.
void Checker::releaseSources(HeldSources &held, uint64_t groups) {
  const uint32_t ofWait = site;
  for (; !held.reads.empty() && held.group - held.reads.front().group > groups; held.reads.pop_front()) {
    const auto &[group, read, range] = held.reads.front();
    site = read.site;
    const std::optional<RaceFinder::Access> write =
        races_.writeSince(read.stamp.time, range.offset, range.size);
    if (!write)
      recordShared({ordering_.stamp(read.stamp.thread), site, Action::Read}, range);
    else if (isNew('r', site, write->site))
      report('r', site, write->site,
             fmt::format("a race on shared address {:#x}: a write, at {}, comes before {} has waited for its "
                         "asynchronous read, at {}",
                         sharedAddressOf(range), describeSite(write->site), describeThread(read.stamp.thread),
                         describeSite(site)));
  }
  site = ofWait;
}

void Checker::tieCopiesTo(const Warp &warp, unsigned lane, const std::byte *barrier) {
  ThreadCopies &copies = stateOf(warp).copies[lane];
  for (const auto &[group, range] : copies.unfinished)
    phasedBarriers_[barrier].awaited.push_back(range);
  copies.anyTied |= !copies.unfinished.empty();
  copies.unfinished.clear();
}

void Checker::finishCopies(std::vector<Range> &ranges, Ordering::Stamp stamp) {
  for (const Range &range : ranges)
    races_.finish(range.offset, range.size, stamp);
  ranges.clear();
}

void Checker::initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) {
  const Place place = placeOf(warp, barrier);
  store(warp, lane, place, sizeof(uint64_t), 0);
  recordShared({ordering_.stamp(threadOf(warp, lane)), site, Action::Write}, {place.offset, sizeof(uint64_t)},
               barrier);
  phasedBarriers_[barrier].agent = phasedBarriers_.size();
}

void Checker::arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier) {
  const Place place = placeOf(warp, barrier);
  if (const Taint taint = load(warp, lane, place, sizeof(uint64_t), false))
    reportUse(taint, Effect::Synchronizes);
  recordShared({ordering_.stamp(threadOf(warp, lane)), site, Action::Update, RaceFinder::Strength::Comparing},
               {place.offset, sizeof(uint64_t)});
  ordering_.release(phasedBarriers_[barrier].current, numberOf(warp), laneBit(lane));
}

void Checker::completePhase(const std::byte *barrier) {
  PhasedBarrier &state = phasedBarriers_[barrier];
  state.completed = state.current;
  state.landed.insert(state.landed.end(), state.awaited.begin(), state.awaited.end());
  state.awaited.clear();
}

void Checker::passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) {
  PhasedBarrier &state = phasedBarriers_[barrier];
  if (!state.landed.empty()) {
    finishCopies(state.landed, ordering_.releaseAgent(state.completed, state.agent));
    ordering_.releaseAgent(state.current, state.agent);
  }
  ordering_.acquire(state.completed, numberOf(warp), laneBit(lane));
}

} // namespace hone::emulator
