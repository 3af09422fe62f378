#include "emulator/check/copy_check.h"

namespace hone::emulator {

using ptx::Space;
using Action = RaceFinder::Action;
using Strength = RaceFinder::Strength;

void CopyCheck::start() {
  for (const auto &[thread, copies] : threads_)
    for (const auto &[group, range] : copies.unfinished)
      races_.finder.finish(range.offset, range.size, {});
  finishTiedCopies();
  threads_.clear();
  barriers_.clear();
}

void CopyCheck::copy(const Warp &warp, unsigned lane, std::span<std::byte> to,
                     std::span<const std::byte> from, const std::byte *barrier, bool reduces) {
  const Shadow target = view_.shadowOf(warp, to.data()), source = view_.shadowOf(warp, from.data());
  const unsigned thread = view_.threadOf(warp, lane), granule = view_.plan.sharedGranule;
  if (source.space == Space::Shared && !from.empty()) {
    races_.record(races_.accessBy(warp, lane, Action::Read), {source.offset, from.size()});
    if (!barrier)
      copiesOf(warp, lane).bulk.add(view_, races_, thread, {source.offset, from.size()});
  }
  for (unsigned done = 0; done < to.size(); done += granule)
    values_.store(warp, lane, target + done, std::min<size_t>(granule, to.size() - done),
                  done < from.size() ? values_.load(warp, lane, source + done, granule, true) : 0);
  if (target.space != Space::Shared)
    return;
  const SharedRange range{target.offset, to.size()};
  if (reduces)
    races_.record(races_.accessBy(warp, lane, Action::Update, Strength::Atomic), range);
  else
    races_.record({{Ordering::unfinished, thread}, view_.site, Action::Write}, range,
                  from.size() == to.size() ? from.data() : nullptr);
  if (barrier) {
    barriers_[barrier].awaited.push_back(range);
  } else {
    ThreadCopies &copies = copiesOf(warp, lane);
    copies.unfinished.emplace_back(copies.group, range);
  }
}

void CopyCheck::commit(const Warp &warp, Observer::Copies kind) {
  forEachLane(warp.active, [&](unsigned lane) {
    if (kind == Observer::Copies::Bulk)
      copiesOf(warp, lane).bulk.commit();
    else
      ++copiesOf(warp, lane).group;
  });
}

void CopyCheck::await(const Warp &warp, Observer::Copies kind, uint64_t groups) {
  forEachLane(warp.active, [&](unsigned lane) {
    ThreadCopies &copies = copiesOf(warp, lane);
    if (kind == Observer::Copies::Bulk)
      return copies.bulk.await(view_, races_, groups);
    for (auto &list = copies.unfinished; !list.empty() && copies.group - list.front().first > groups;
         list.pop_front())
      races_.finder.finish(list.front().second.offset, list.front().second.size,
                           races_.ordering.stamp(view_.threadOf(warp, lane)));
    // Copies that can be waited for in both ways are not followed further.
    if (std::exchange(copies.anyTied, false))
      finishTiedCopies();
  });
}

void CopyCheck::tieTo(const Warp &warp, unsigned lane, const std::byte *barrier) {
  ThreadCopies &copies = copiesOf(warp, lane);
  for (const auto &[group, range] : copies.unfinished)
    barriers_[barrier].awaited.push_back(range);
  copies.anyTied |= !copies.unfinished.empty();
  copies.unfinished.clear();
}

void CopyCheck::finish(std::vector<SharedRange> &ranges, Ordering::Stamp stamp) {
  for (const SharedRange &range : ranges)
    races_.finder.finish(range.offset, range.size, stamp);
  ranges.clear();
}

void CopyCheck::finishTiedCopies() {
  for (auto &[bytes, barrier] : barriers_) {
    finish(barrier.awaited, {});
    finish(barrier.landed, {});
  }
}

void CopyCheck::initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) {
  const Shadow shadow = view_.shadowOf(warp, barrier);
  assert(shadow.space == Space::Shared);
  values_.store(warp, lane, shadow, sizeof(uint64_t), 0);
  races_.record(races_.accessBy(warp, lane, Action::Write), {shadow.offset, sizeof(uint64_t)}, barrier);
  barriers_[barrier].agent = barriers_.size();
}

void CopyCheck::arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier) {
  const Shadow shadow = view_.shadowOf(warp, barrier);
  assert(shadow.space == Space::Shared);
  if (const Taint taint = values_.load(warp, lane, shadow, sizeof(uint64_t), false))
    values_.use(taint, Effect::Synchronizes);
  races_.record(races_.accessBy(warp, lane, Action::Update, Strength::Comparing),
                {shadow.offset, sizeof(uint64_t)});
  races_.ordering.release(barriers_[barrier].current, view_.numberOf(warp), laneBit(lane));
}

void CopyCheck::completePhase(const std::byte *barrier) {
  PhasedBarrier &state = barriers_[barrier];
  state.completed = state.current;
  state.landed.insert(state.landed.end(), state.awaited.begin(), state.awaited.end());
  state.awaited.clear();
}

void CopyCheck::passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) {
  PhasedBarrier &state = barriers_[barrier];
  if (!state.landed.empty()) {
    finish(state.landed, races_.ordering.releaseAgent(state.completed, state.agent));
    races_.ordering.releaseAgent(state.current, state.agent);
  }
  races_.ordering.acquire(state.completed, view_.numberOf(warp), laneBit(lane));
}

} // namespace hone::emulator
