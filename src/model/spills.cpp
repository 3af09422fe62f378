#include "model/spills.h"

#include "model/pipe_load.h"
#include "support/arithmetic.h"

#include <cmath>

namespace hone::model {
namespace {

/// Refills come in runs, which are waited for together.
constexpr double refillsTogether = 8;
/// The part of all spills that lies between its store and its last load, on average.
constexpr double livePart = 0.5;

struct Spills {
  double stored = 0, loaded = 0;
};

/// The words that a warp spills and refills while it issues so many other instructions. Every loop is taken
/// to make the same number of trips: that which gives this length.
Spills spillsInRun(const gpu::CodeByDepth &code, double issued) {
  const auto weighed = [&](unsigned gpu::CodeAtDepth::*count, double trips) {
    double sum = 0;
    for (double runs = 1; const gpu::CodeAtDepth &depth : code)
      sum += std::exchange(runs, runs * trips) * depth.*count;
    return sum;
  };
  double few = 1, many = std::max(issued, 1.0);
  while (many > few * 1.01) {
    const double trips = std::sqrt(few * many);
    (weighed(&gpu::CodeAtDepth::others, trips) < issued ? few : many) = trips;
  }
  const double part = issued / std::max(weighed(&gpu::CodeAtDepth::others, few), 1.0);
  return {part * weighed(&gpu::CodeAtDepth::wordsSpilled, few),
          part * weighed(&gpu::CodeAtDepth::wordsRefilled, few)};
}

} // namespace

void addSpills(const Profile &profile, const Caches &caches, Workload &work, Traffic &traffic) {
  const double blocks = static_cast<double>(profile.blocks);
  const double warps = static_cast<double>(divideRoundingUp(profile.threads, gpu::Architecture::warpSize));
  Spills spills = spillsInRun(profile.code, work.allBlocks.load[Pipe::Issue] / blocks / warps);
  const double saved = work.events[Event::SavedWords];
  const double stored = spills.stored * blocks * warps + saved,
               loaded = spills.loaded * blocks * warps + saved;

  // A word of a warp is a line.
  double bytesOfBlock = 0;
  for (const gpu::CodeAtDepth &depth : profile.code)
    bytesOfBlock += depth.wordsSpilled * warps * lineBytes * livePart;
  const Misses misses{missRatio(bytesOfBlock * caches.blocksOnL1, caches.l1Bytes),
                      missRatio(bytesOfBlock * caches.blocksOnL2, caches.l2Bytes)};
  const auto touches = [](double read, double written) {
    return Touches{{Touch::Lines, read + written},
                   {Touch::SectorsRead, read * sectorsPerLine},
                   {Touch::SectorsWritten, written * sectorsPerLine}};
  };
  traffic.l2 += touches(loaded * misses.l1, stored);
  traffic.dram += touches(loaded, stored) * misses.l2;

  work.events += {{Event::StoredLines, stored}, {Event::StoredBytes, stored * lineBytes}};
  const double words = stored + loaded, waits = loaded / warps / refillsTogether;
  work.allBlocks.load += {{Pipe::Issue, words}, {Pipe::LoadStore, words}, {Pipe::L1, words}};
  work.allBlocks.chain +=
      {{Step::Cycles, words / warps + waits * l1Latency}, {Step::L2Trip, waits * misses.l1}};
}

} // namespace hone::model
