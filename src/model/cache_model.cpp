// A cache keeps what was used last, so a reuse hits if the distinct lines in between fit. Their number
// follows from the histogram of distances itself, as in "Kinetic modeling of data eviction in cache" (Hu and
// others, USENIX ATC 2016).

#include "model/cache_model.h"

#include <cmath>

namespace hone::model {
namespace {

/// As parts of a cache's capacity. Sets fill unevenly, so misses begin before it is full and end after.
constexpr double missesBegin = 0.7;
constexpr double missesEnd = 1.2;

double ratio(double part, double whole) { return whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0; }

class CacheModel {
public:
  CacheModel(const Locality &locality, double blocks)
      : within_(locality.withinBlocks), blocks_(blocks), firstLines_(within_.firsts[Touch::Lines]),
        allLines_(firstLines_ + within_.reuses.sum()[Touch::Lines]) {}

  /// Of the reuses within blocks. `sharing` has the reuses among the blocks that have the cache in common.
  Touches missesWithinBlocks(const Histogram &sharing, double together, double capacity) const {
    const double copies = together * distinctPart(sharing, together);
    Touches misses;
    for (unsigned bucket = 0; bucket < Histogram::size; ++bucket)
      misses += within_.reuses.buckets[bucket] *
                missRatio(linesIn(Histogram::distanceOf(bucket)) * copies * lineBytes, capacity);
    return misses;
  }

  /// Of the reuses across blocks. Blocks that run together ask for a line at about the same time, and so miss
  /// only once.
  Touches missesAcrossBlocks(const Histogram &sharing, double together, double capacity) const {
    Touches misses;
    for (unsigned bucket = 0; bucket < Histogram::size; ++bucket) {
      const double distance = Histogram::distanceOf(bucket);
      const double lines = firstLines_ / blocks_ * distance * distinctPart(sharing, distance);
      Touches missing = sharing.buckets[bucket] * missRatio(lines * lineBytes, capacity);
      const double waits = missing[Touch::Waits];
      missing *= std::min(distance / together, 1.0);
      missing[Touch::Waits] = waits;
      misses += missing;
    }
    return misses;
  }

private:
  /// The distinct lines among so many accesses of one block.
  double linesIn(double accesses) const {
    double sum = firstLines_ * accesses;
    for (unsigned bucket = 0; bucket < Histogram::size; ++bucket)
      sum += within_.reuses.buckets[bucket][Touch::Lines] * std::min(Histogram::distanceOf(bucket), accesses);
    return allLines_ > 0 ? sum / allLines_ : 0;
  }

  /// The part of the lines of so many consecutive blocks that is distinct.
  double distinctPart(const Histogram &sharing, double blocks) const {
    double repeated = 0;
    for (unsigned bucket = 0; bucket < Histogram::size; ++bucket)
      repeated +=
          sharing.buckets[bucket][Touch::Lines] * std::max(1 - Histogram::distanceOf(bucket) / blocks, 0.0);
    return 1 - ratio(repeated, firstLines_);
  }

  const BlockLocality &within_;
  const double blocks_, firstLines_, allLines_;
};

} // namespace

double missRatio(double bytesBetween, double capacity) {
  return ratio(bytesBetween / capacity - missesBegin, missesEnd - missesBegin);
}

Traffic trafficOf(const Locality &locality, double blocks, const Caches &caches) {
  const BlockLocality &within = locality.withinBlocks;
  const GridLocality &across = locality.acrossBlocks;
  const CacheModel model(locality, blocks);

  const Touches l1Hits = across.reusesNearby.sum() -
                         model.missesAcrossBlocks(across.reusesNearby, caches.blocksOnL1, caches.l1Bytes);
  const Touches l1Evicted = model.missesWithinBlocks(across.reusesNearby, caches.blocksOnL1, caches.l1Bytes);
  const Touches l2Evicted = model.missesWithinBlocks(across.reuses, caches.blocksOnL2, caches.l2Bytes);

  Traffic traffic{.l2 = within.firsts - l1Hits + l1Evicted + within.pastL1, .dram = across.compulsory};
  traffic.l2[Touch::SectorsWritten] = within.pastL1[Touch::SectorsWritten];
  traffic.dram += model.missesAcrossBlocks(across.reuses, caches.blocksOnL2, caches.l2Bytes);

  // A group of loads takes as long as its slowest.
  const double loads = within.firsts[Touch::Waits], together = loads / std::max(within.firstGroups, 1.0);
  const auto anyOf = [&](double missing) { return 1 - std::pow(1 - ratio(missing, loads), together); };
  traffic.ofFirstTouch = {anyOf(loads - l1Hits[Touch::Waits]), anyOf(traffic.dram[Touch::Waits])};
  const double reuses = within.reuses.sum()[Touch::Waits];
  traffic.ofReuse = {ratio(l1Evicted[Touch::Waits], reuses), ratio(l2Evicted[Touch::Waits], reuses)};
  traffic.dram += l2Evicted;
  return traffic;
}

} // namespace hone::model
