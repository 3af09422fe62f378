#include "model/locality.h"

namespace hone::model {

BlockLocality &BlockLocality::operator+=(const BlockLocality &other) {
  firsts += other.firsts;
  pastL1 += other.pastL1;
  firstGroups += other.firstGroups;
  for (unsigned bucket = 0; bucket < Histogram::size; ++bucket)
    reuses.buckets[bucket] += other.reuses.buckets[bucket];
  return *this;
}

BlockLocality &BlockLocality::operator*=(double factor) {
  firsts *= factor;
  pastL1 *= factor;
  firstGroups *= factor;
  for (Touches &bucket : reuses.buckets)
    bucket *= factor;
  return *this;
}

void GridLocality::add(const SharedLines &lines, const Placement &placement) {
  Touches first = lines.distinct, later = lines.touches;
  const double blocks = later[Touch::Lines] / first[Touch::Lines];
  first[Touch::Waits] *= std::clamp(lines.inStep ? placement.wave / lines.span : 0, 1 / blocks, 1.0);
  compulsory += first * ((1 - lines.leftInL2) / lines.groups);

  // Each multiprocessor must fetch a line for itself before it can reuse it.
  const auto addReuses = [&](const Touches &touches, double sharers, double distance) {
    reuses.at(distance) += touches;
    if (!lines.bypassL1 && sharers > placement.multiprocessors)
      reusesNearby.at(distance) += touches * ((sharers - placement.multiprocessors) / (sharers - 1));
  };
  if (lines.groups > 1)
    addReuses(first * (1 - 1 / lines.groups), lines.groups, placement.blocks / lines.groups);
  if (blocks > 1) {
    later = later - first;
    // DRAM gives pairs of sectors, so more may be distinct than were asked for.
    later[Touch::SectorsRead] = std::max(later[Touch::SectorsRead], 0.0);
    addReuses(later, blocks, std::max((lines.span - 1) / (blocks - 1), 1.0));
  }
}

} // namespace hone::model
