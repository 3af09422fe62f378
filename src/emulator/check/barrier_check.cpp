#include "emulator/check/barrier_check.h"

#include <fmt/format.h>

namespace hone::emulator {

using Finding = ClusterView::Finding;

void BarrierCheck::start() {
  std::ranges::fill(warps_, WarpState{});
  barriers_.clear();
  clusterSyncs_ = {};
}

BarrierCheck::Visit BarrierCheck::visitOf(const Warp &warp) const {
  const Site &here = view_.plan.sites[view_.site];
  return {view_.site, warp.stack.blockInKernel(&here.routine->blocks[here.block])};
}

void BarrierCheck::synchronizeWarp(const Warp &warp, const Lanes<Mask> &members) {
  const uint32_t site = view_.site;
  const Mask participants = warp.collectives.participants;
  for (Mask remaining = warp.active; remaining != 0;) {
    const unsigned lane = firstLane(remaining);
    const Mask named = members[lane], absent = named & warp.live & ~participants;
    if ((absent != 0 || !(named & laneBit(lane))) && view_.isNew(Finding::WarpBarrier, site, site))
      view_.report(Finding::WarpBarrier, site, site,
                   fmt::format("a divergent warp barrier: the mask {:#010x} of {}, at {}, {}", named,
                               warp.describeThread(lane), view_.describeSite(site),
                               absent != 0
                                   ? fmt::format("names lane {}, which never comes", firstLane(absent))
                                   : "leaves out its own lane"));
    // Lanes that have exited count as having come.
    const Mask group = (named & (participants | ~warp.live)) | laneBit(lane);
    if (view_.hasSharedMemory())
      races_.ordering.joinLanes(view_.numberOf(warp), group);
    remaining &= ~group;
  }
}

void BarrierCheck::arriveInBlock(const Warp &warp, unsigned barrier, bool ofWholeBlock, bool mustMatch) {
  BarrierState &state = barriers_[{warp.block->rank(), barrier}];
  const unsigned thread = view_.threadOf(warp, firstLane(warp.active));
  const uint32_t site = view_.site;
  if (!ofWholeBlock)
    return races_.ordering.release(state.sync, view_.numberOf(warp), warp.active | ~warp.live);
  if (!state.first) {
    state.first = visitOf(warp);
    state.firstThread = thread;
    state.mustMatch = mustMatch;
  } else if (mustMatch && state.mustMatch && state.first->site != site &&
             view_.isNew(Finding::Barrier, state.first->site, site)) {
    view_.report(Finding::Barrier, state.first->site, site,
                 fmt::format("a divergent barrier: {} waits at {}, but {} at {}",
                             view_.describeThread(state.firstThread), view_.describeSite(state.first->site),
                             view_.describeThread(thread), view_.describeSite(site)));
  }
}

bool BarrierCheck::leadsTo(const BasicBlock *from, const BasicBlock *to) {
  const auto [entry, isUnknown] = reachability_.try_emplace({from, to}, false);
  if (!isUnknown)
    return entry->second;
  const std::vector<BasicBlock> &blocks = view_.kernel.entry->blocks;
  std::vector<bool> reached(blocks.size());
  for (std::vector<size_t> pending{static_cast<size_t>(from - blocks.data())}; !pending.empty();) {
    const size_t block = pending.back();
    pending.pop_back();
    for (const unsigned next : blocks[block].end.successors(block))
      if (!reached[next]) {
        reached[next] = true;
        pending.push_back(next);
      }
  }
  return entry->second = reached[to - blocks.data()];
}

/// A thread may return before a barrier. It has gone round the barrier if it did what comes after that.
void BarrierCheck::checkExitedThreads(const ThreadBlock &block, const BarrierState &barrier) {
  const Visit &waiting = *barrier.first;
  for (const auto &warp : block.warps()) {
    WarpState &state = warps_[view_.numberOf(*warp)];
    forEachLane(~warp->live & ~std::exchange(state.exited, ~warp->live), [&](unsigned lane) {
      const Visit &last = state.lastStores[lane];
      if (last.inKernel && leadsTo(waiting.inKernel, last.inKernel) &&
          !leadsTo(last.inKernel, waiting.inKernel) &&
          view_.isNew(Finding::Barrier, waiting.site, waiting.site))
        view_.report(
            Finding::Barrier, waiting.site, waiting.site,
            fmt::format("a divergent barrier: {} waits at {}, but {} has passed it by and gone on to {}",
                        view_.describeThread(barrier.firstThread), view_.describeSite(waiting.site),
                        warp->describeThread(lane), view_.describeSite(last.site)));
    });
  }
}

void BarrierCheck::open(const ThreadBlock &block, unsigned barrier, Mask waitingWarps, bool allWait) {
  BarrierState &state = barriers_[{block.rank(), barrier}];
  if (state.first)
    checkExitedThreads(block, state);
  if (allWait && view_.cluster.blocks().size() == 1) {
    races_.joinAll();
  } else {
    for (const auto &warp : block.warps())
      if (allWait || (state.first && (waitingWarps & laneBit(warp->index))))
        races_.ordering.release(state.sync, view_.numberOf(*warp), allLanes);
    forEachLane(waitingWarps, [&](unsigned warp) {
      races_.ordering.acquire(state.sync, view_.numberOf(*block.warps()[warp]), allLanes);
    });
  }
  state = {};
}

Ordering::SyncObject &BarrierCheck::clusterSyncOf(const Warp &warp) {
  // Under a guard, no lane need be active.
  return clusterSyncs_[warp.clusterArrivals[firstLane(warp.active) % warpSize] % 2];
}

void BarrierCheck::arriveInCluster(const Warp &warp) {
  races_.ordering.release(clusterSyncOf(warp), view_.numberOf(warp), warp.active);
}

void BarrierCheck::passClusterBarrier(const Warp &warp) {
  Ordering::SyncObject &sync = clusterSyncOf(warp);
  for (const auto &block : view_.cluster.blocks())
    for (const auto &other : block->warps())
      if (other->live != allLanes)
        races_.ordering.release(sync, view_.numberOf(*other), ~other->live);
  races_.ordering.acquire(sync, view_.numberOf(warp), warp.active);
}

} // namespace hone::emulator
