#include "emulator/meter/block_trace.h"

#include "model/pipe_load.h"

namespace hone::emulator {

using model::Step, model::Touch;
using Kind = BlockTrace::Entry::Kind;
using Needs = model::Region::Needs;

void BlockTrace::start(model::BlockLocality &locality, std::span<model::Chain, maxWarps> chains) {
  locality_ = &locality;
  chains_ = chains.data();
  // Clearing takes as long as the largest block's table.
  if (lines_.bucket_count() > 8 * lines_.size() + 256)
    lines_ = decltype(lines_)(&pool_);
  lines_.clear();
  recent_.fill(nullptr);
  pending_ = now_ = 0;
  for (WarpTrace &warp : warps_) {
    warp.entries.clear();
    warp.rounds.clear();
    warp.inFlight = Nowhere;
    warp.stagesPassed = 0;
  }
}

void BlockTrace::replay() {
  std::array<unsigned, maxWarps> busy;
  size_t count = 0;
  for (unsigned warp = 0; pending_ > 0 && warp < maxWarps; ++warp)
    if (!warps_[warp].entries.empty())
      busy[count++] = warp;
  for (size_t step = 0; count > 0; ++step) {
    size_t kept = 0;
    for (const unsigned index : std::span(busy).first(count)) {
      WarpTrace &warp = warps_[index];
      const Entry &entry = warp.entries[step];
      entry.kind != Kind::Wait ? touch(warp, entry) : await(warp, chains_[index], entry);
      if (step + 1 < warp.entries.size())
        busy[kept++] = index;
      else if (warp.entries.size() < mostPending / maxWarps)
        warp.entries.clear();
      else // Each warp in turn may have had them all.
        warp.entries = std::vector<Entry>();
    }
    count = kept;
  }
  pending_ = 0;
}

void BlockTrace::finish() {
  replay();
  // A block's local memory is that of the block whose place it takes.
  for (const auto &[line, use] : lines_)
    if (line & localLine)
      locality_->reuses.at(static_cast<double>(now_)) +=
          {{Touch::SectorsWritten, model::countSectors(use.written)}};
}

void BlockTrace::touch(WarpTrace &warp, const Entry &entry) {
  constexpr uint64_t goldenRatio = 0x9e3779b97f4a7c15;
  auto *&place = recent_[entry.line * goldenRatio >> 56];
  if (!place || place->first != entry.line)
    place = &*lines_.try_emplace(entry.line).first;
  LineUse &use = place->second;
  const bool isNew = use.firstTouch == 0;
  const unsigned bucket = model::Histogram::bucketOf(++now_ - use.lastTouch);
  model::Touches &firsts = locality_->firsts, &reuses = locality_->reuses.buckets[bucket];
  model::Touches &pastL1 = locality_->pastL1;
  (isNew ? firsts : reuses)[Touch::Lines] += 1;
  reuses[Touch::PairsSkipped] += isNew ? 0 : model::pairsSkipped(entry.sectors);
  use.lastTouch = now_;
  use.firstTouch = isNew ? now_ : use.firstTouch;
  use.bypassesL1 |= entry.bypassesL1;

  const uint8_t known = use.read | use.written, missing = entry.sectors & ~known;
  if (entry.kind != Kind::Store) {
    use.read |= missing;
    firsts[Touch::SectorsRead] += model::countSectors(missing);
    (entry.bypassesL1 ? pastL1 : reuses)[Touch::SectorsRead] += model::countSectors(entry.sectors & ~missing);
  }
  if (entry.kind != Kind::Load) {
    pastL1[Touch::SectorsWritten] += model::countSectors(entry.sectors);
    reuses[Touch::SectorsWritten] += model::countSectors(entry.sectors & use.written);
    use.written |= entry.sectors;
    use.bytesWritten = std::min<unsigned>(use.bytesWritten + entry.bytes, model::lineBytes);
    use.atomicTurns += entry.amount;
  }
  if (entry.kind == Kind::Store || entry.round == model::AccessCost::neverAwaited)
    return;

  warp.requestIsNew &= !entry.startsRequest;
  if (missing && !std::exchange(warp.requestIsNew, true)) {
    ++use.waits;
    use.waitsForPairs += (missing & ~model::withPairs(known)) != 0;
    firsts[Touch::Waits] += 1;
  }
  if (warp.rounds.size() <= entry.round)
    warp.rounds.resize(entry.round + 1);
  uint8_t &reach = warp.rounds[entry.round];
  reach = std::max<uint8_t>(reach, missing ? NewToBlock : entry.bypassesL1 ? InL2 : bucket + 1);
}

void BlockTrace::await(WarpTrace &warp, model::Chain &chain, const Entry &entry) {
  if (warp.rounds.size() < 2)
    warp.rounds.resize(2);
  if (entry.needs != Needs::Never && warp.inFlight != Nowhere && ++warp.stagesPassed >= entry.round) {
    warp.stagesPassed = 0;
    const uint8_t earlier = std::exchange(warp.inFlight, Nowhere);
    uint8_t &first = warp.rounds[1];
    if (earlier >= InL2 && (entry.needs == Needs::First || first < InL2))
      chain[Step::Overlap] += std::min<double>(warp.cyclesInFlight, model::longestOverlap);
    if (entry.needs == Needs::First)
      countWait(chain, earlier);
    else
      first = std::max(first, earlier);
  }
  for (const uint8_t reach : std::span(warp.rounds).subspan(1))
    countWait(chain, reach);
  if (const uint8_t left = warp.rounds[model::AccessCost::leftInFlight]; left != Nowhere) {
    warp.inFlight = std::max(warp.inFlight, left);
    warp.cyclesInFlight = 0;
  }
  warp.rounds.clear();
  warp.cyclesInFlight += entry.amount;
}

void BlockTrace::countWait(model::Chain &chain, uint8_t reach) {
  if (reach == NewToBlock) {
    chain[Step::FirstTouch] += 1;
    locality_->firstGroups += 1;
  } else if (reach == InL2) {
    chain[Step::L2Trip] += 1;
  } else if (reach != Nowhere) {
    chain[Step::Reuse] += 1;
    locality_->reuses.buckets[reach - 1][Touch::Waits] += 1;
  }
}

} // namespace hone::emulator
