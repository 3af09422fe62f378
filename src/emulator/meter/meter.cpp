#include "emulator/meter/meter.h"

#include "model/pipe_load.h"

#include <atomic>

namespace hone::emulator {
namespace {

using model::Event, model::Pipe, model::Step;
using Kind = BlockTrace::Entry::Kind;

/// One more trip through the loop that stands in for an atomic which shared memory lacks.
const model::PipeLoad retry{{Pipe::Issue, 5}, {Pipe::LoadStore, 2}, {Pipe::L1, 3}};
constexpr double retryCycles = 66;
/// What each further pass through the L1 adds to a request's latency.
constexpr double cyclesOfPass = 2;

constexpr unsigned constantLineBytes = 64;
constexpr double constantMissLatency = 85;

std::atomic<bool> wantsCounts = true;

void forEachWarp(uint32_t warps, const auto &visit) {
  for (; warps != 0; warps &= warps - 1)
    visit(std::countr_zero(warps));
}

} // namespace

bool countsAreWanted() { return wantsCounts; }

void forgoCounts() { wantsCounts = false; }

void Measurements::merge(const Measurements &other) {
  counters += other.counters;
  work.merge(other.work);
  runs.resize(std::max(runs.size(), other.runs.size()));
  std::ranges::transform(other.runs, runs, runs.begin(), std::plus());
}

void Measurements::scale(double factor) {
  counters *= factor;
  work.scale(factor);
  for (double &count : runs)
    count *= factor;
}

void Meter::start(Measurements &totals, unsigned warps) {
  totals_ = &totals;
  warps_ = warps;
  load_ = {};
  std::fill_n(chains_.begin(), warps, model::Chain());
  std::fill_n(positions_.begin(), warps, Position());
  contests_.clear();
  cyclesAtBarrier_ = 0;
  constantLines_ = {};
  trace_.start(totals.work.locality.withinBlocks, chains_);
}

void Meter::finish(GridFootprint &footprint, uint64_t block) {
  for (unsigned warp = 0; warp < warps_; ++warp)
    leaveRegion(warp);
  trace_.finish();
  join(UINT32_MAX >> (maxWarps - warps_));
  totals_->work.addBlocks({load_, chains_[0]});
  footprint.add(block, trace_);
}

void Meter::enterRegion(unsigned warp, const model::Region &region) {
  Position &position = positions_[warp];
  if (position.region != &region || ++position.trips >= region.tripsTogether)
    leaveRegion(warp);
  position.region = &region;
  chains_[warp] += region.chain;
}

void Meter::leaveRegion(unsigned warp) {
  Position &position = positions_[warp];
  const model::Region *region = std::exchange(position.region, nullptr);
  position.trips = 0;
  if (!region || (!position.hasLoads && region->needs == model::Region::Needs::Never))
    return;
  totals_->work.events[Event::Stops] += region->rounds;
  const double cycles = chains_[warp][Step::Cycles];
  position.hasLoads = false;
  trace_.add(warp) = {.amount = static_cast<float>(cycles - std::exchange(position.cyclesAtWait, cycles)),
                      .round = region->stages,
                      .kind = Kind::Wait,
                      .needs = region->needs};
}

/// Gives each of the warps the chain of the slowest.
void Meter::join(uint32_t warps) {
  model::Chain last;
  forEachWarp(warps, [&](unsigned warp) {
    if (roughLength(chains_[warp]) > roughLength(last))
      last = chains_[warp];
  });
  // Where warps contest an address, one update succeeds in each trip of the loop while the others spin.
  double updates = 0;
  for (const auto &[address, contest] : contests_)
    updates += std::has_single_bit(contest.warps) ? 0 : contest.updates;
  if (const double spinning = cyclesAtBarrier_ + updates * retryCycles - last[Step::Cycles];
      updates > 0 && spinning > 0) {
    last[Step::Cycles] += spinning;
    load_ += retry * (spinning / retryCycles * std::popcount(warps) / 2);
  }
  contests_.clear();
  cyclesAtBarrier_ = last[Step::Cycles];
  forEachWarp(warps, [&](unsigned warp) { chains_[warp] = last; });
}

void Meter::countBarrier(uint32_t warps) {
  forEachWarp(warps, [&](unsigned warp) {
    leaveRegion(warp);
    chains_[warp][Step::Cycles] += model::barrierLatency;
  });
  trace_.replay();
  join(warps);
  totals_->work.events[Event::Stops] += std::popcount(warps);
}

void Meter::countPasses(unsigned warp, double passes, unsigned words) {
  load_[Pipe::LoadStore] += 1;
  load_[Pipe::L1] += passes;
  chains_[warp][Step::Cycles] += std::max(passes - words, 0.0) * cyclesOfPass;
}

void Meter::trace(unsigned warp, Access access, const model::LineRequest &request, bool isFirst,
                  float turns) {
  positions_[warp].hasLoads |= access != Access::Store;
  if (access == Access::Store) {
    totals_->work.events[Event::StoredLines] += 1;
    totals_->work.events[Event::StoredBytes] += request.bytes;
  }
  trace_.add(warp) = {.line = request.line,
                      .amount = turns,
                      .round = next_.round,
                      .bytes = request.bytes,
                      .kind = static_cast<Kind>(access),
                      .sectors = request.sectors,
                      .bypassesL1 = next_.bypassesL1,
                      .startsRequest = isFirst};
}

void Meter::countGlobal(unsigned warp, Access access, Ranges ranges, unsigned width) {
  if (ranges.starts.empty())
    return;
  totals_->counters.globalLoads += access == Access::Load;
  totals_->counters.globalStores += access == Access::Store;
  unsigned lines = 0, sectors = 0, mostTurns = 0;
  forEachLine(ranges, [&](const model::LineRequest &request) {
    const unsigned sectorsInLine = model::countSectors(request.sectors);
    float turns = 0;
    if (access == Access::Atomic) {
      const auto inLine = std::ranges::equal_range(ranges.starts, request.line, {},
                                                   [](uint64_t start) { return start / model::lineBytes; });
      const unsigned lanes = next_.combinesLanes ? 1 : model::mostAtOneAddress(inLine);
      totals_->work.events[Event::AtomicSectors] += lanes * sectorsInLine;
      mostTurns = std::max(mostTurns, lanes);
      turns = static_cast<float>(model::atomicTurns(lanes, sectorsInLine, next_.isFloat, width));
    }
    sectors += sectorsInLine;
    trace(warp, access, request, lines++ == 0, turns);
  });
  totals_->counters.globalSectors += sectors;
  countPasses(warp, std::max<double>(l1Passes(ranges, lines, width), mostTurns), width / model::bankBytes);
}

void Meter::countShared(unsigned warp, Access access, Ranges ranges, unsigned width) {
  if (ranges.starts.empty())
    return;
  const bool takesTurns = access == Access::Atomic && !next_.combinesLanes;
  const unsigned rounds = takesTurns ? bankRoundsInTurn(ranges) : bankRounds(ranges);
  totals_->counters.sharedWavefronts += rounds;
  countPasses(warp, model::sharedPasses(rounds, width), width / model::bankBytes);
  if (access == Access::Atomic && next_.retries) {
    const unsigned tries = model::mostAtOneAddress(ranges.starts);
    load_ += retry * (tries - 1);
    chains_[warp][Step::Cycles] += tries * retryCycles;
    if (2 * tries > ranges.starts.size()) {
      Contest &contest = contests_[ranges.starts[ranges.starts.size() / 2]];
      contest = {contest.updates + tries, contest.warps | 1U << warp};
    }
  }
}

void Meter::countLocal(unsigned warp, Access access, Ranges ranges, unsigned wordsPerLane) {
  unsigned lines = 0;
  forEachLine(ranges, [&](model::LineRequest request) {
    request.line |= BlockTrace::localLine | uint64_t{warp} << 40;
    totals_->counters.localSectors += model::countSectors(request.sectors) * wordsPerLane;
    for (unsigned word = 0; word < wordsPerLane; ++word, ++request.line)
      trace(warp, access, request, lines++ == 0);
  });
  countPasses(warp, lines, wordsPerLane);
}

void Meter::countConstant(unsigned warp, Ranges ranges, unsigned width) {
  const double passes = constantPasses(ranges, width);
  load_[Pipe::L1] += passes;
  chains_[warp][Step::Cycles] += passes * cyclesOfPass;
  model::forEachRun<constantLineBytes>(ranges, [&](uint64_t line, unsigned) {
    // A line's first miss is shared with the blocks that come later.
    uint64_t &cached = constantLines_[line % constantLines_.size()];
    if (const uint64_t before = std::exchange(cached, line + 1); before != 0 && before != cached) {
      totals_->work.events[Event::ConstantMisses] += 1;
      chains_[warp][Step::Cycles] += constantMissLatency;
    }
  });
}

} // namespace hone::emulator
