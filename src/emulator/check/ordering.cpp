#include "emulator/check/ordering.h"

#include <algorithm>

namespace hone::emulator {
namespace {

void raise(uint32_t *times, const auto &others) {
  for (size_t index = 0; index < others.size(); ++index)
    times[index] = std::max(times[index], others[index]);
}

} // namespace

void Ordering::joinLanes(unsigned warp, Mask lanes) {
  View &view = warps_[warp];
  Lanes<uint32_t> peers{};
  if (lanes != allLanes)
    forEachLane(lanes, [&](unsigned lane) { raise(peers.data(), view.peers[lane]); });
  writeLanes(peers, broadcast(tick()), lanes);
  forEachLane(lanes, [&](unsigned lane) { view.peers[lane] = peers; });

  const SharedClock &first = view.known[firstLane(lanes)];
  if (lanesWhere(lanes, [&](unsigned lane) { return view.known[lane] != first; }) == 0)
    return;
  SyncObject sync;
  release(sync, warp, lanes);
  const auto joined = std::make_shared<const Clock>(std::move(sync.clock_));
  forEachLane(lanes, [&](unsigned lane) { view.known[lane] = joined; });
}

Ordering::Clock &Ordering::open(SyncObject &sync) const {
  sync.lastAcquired_ = nullptr;
  sync.clock_.resize(warps_.size() * warpSize + agents);
  return sync.clock_;
}

void Ordering::release(SyncObject &sync, unsigned warp, Mask lanes) {
  Clock &clock = open(sync);
  const View &view = warps_[warp];
  const uint32_t time = tick();
  forEachLane(lanes, [&](unsigned lane) {
    if (view.known[lane] && view.known[lane] != sync.lastReleased_)
      raise(clock.data(), *(sync.lastReleased_ = view.known[lane]));
    raise(&clock[warp * warpSize], view.peers[lane]);
    clock[warp * warpSize + lane] = time;
  });
}

Ordering::Stamp Ordering::releaseAgent(SyncObject &sync, unsigned agent) {
  const auto thread = static_cast<uint32_t>(warps_.size() * warpSize + agent % agents);
  return {open(sync)[thread] = tick(), thread};
}

void Ordering::acquire(SyncObject &sync, unsigned warp, Mask lanes) {
  if (sync.clock_.empty())
    return;
  forEachLane(lanes, [&](unsigned lane) {
    SharedClock &known = warps_[warp].known[lane];
    if (!sync.lastAcquired_ || (known != sync.lastAcquirer_ && known != sync.lastAcquired_)) {
      Clock joined = sync.clock_;
      if (known)
        raise(joined.data(), *known);
      sync.lastAcquirer_ = known;
      // Sharing one clock among all who end up knowing the same keeps later merges few.
      if (!sync.lastAcquired_ || joined != *sync.lastAcquired_)
        sync.lastAcquired_ = std::make_shared<const Clock>(std::move(joined));
    }
    known = sync.lastAcquired_;
  });
}

} // namespace hone::emulator
