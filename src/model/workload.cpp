#include "model/workload.h"

#include <cmath>

namespace hone::model {

double Workload::workingBlocks() const {
  const double length = allBlocks.roughLength(), squares = events[Event::SquaredLength];
  return squares > 0 ? length * length / squares : INFINITY;
}

void Workload::addBlocks(const BlockWork &block, double count) {
  const double length = block.roughLength();
  allBlocks.load += block.load * count;
  allBlocks.chain += block.chain * count;
  events[Event::SquaredLength] += length * length * count;
  if (length > longestBlock.roughLength())
    longestBlock = block;
}

void Workload::merge(const Workload &other) {
  allBlocks.load += other.allBlocks.load;
  allBlocks.chain += other.allBlocks.chain;
  events += other.events;
  locality.withinBlocks += other.locality.withinBlocks;
  if (other.longestBlock.roughLength() > longestBlock.roughLength())
    longestBlock = other.longestBlock;
}

void Workload::scale(double factor) {
  allBlocks.load *= factor;
  allBlocks.chain *= factor;
  events *= factor;
  locality.withinBlocks *= factor;
}

} // namespace hone::model
