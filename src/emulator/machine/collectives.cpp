#include "emulator/machine/collectives.h"

#include <cassert>

namespace hone::emulator {

void Collectives::publish(const Lanes<uint64_t> &values, Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    published[lane] = values[lane];
    publishedUpper[lane] = values[lane] >> 32;
  });
}

void Collectives::arrive(Mask lanes, const Lanes<Mask> &members) {
  assert((waiting_ & lanes) == 0);
  writeLanes(awaited_, members, lanes);
  waiting_ |= lanes;
}

bool Collectives::release(Mask live, bool evenIncomplete) {
  assert((waiting_ & ~live) == 0);
  Mask released = 0;
  for (Mask remaining = waiting_; remaining != 0;) {
    const Mask members = awaited_[firstLane(remaining)];
    const Mask group = lanesWhere(remaining, [&](unsigned lane) { return awaited_[lane] == members; });
    if (evenIncomplete || (members & live & ~group) == 0)
      released |= group;
    remaining &= ~group;
  }
  if (released == 0)
    return false;
  participants = released;
  waiting_ &= ~released;
  return true;
}

} // namespace hone::emulator
