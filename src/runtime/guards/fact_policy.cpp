#include "runtime/guards/fact_policy.h"

#include <algorithm>

namespace hone::runtime {

protocol::Fact magnitudeFact(const protocol::Slot &slot, uint64_t value) {
  if (slot.type != protocol::Slot::Type::Integer || slot.place.size < 4 ||
      slot.place.source == protocol::Place::Source::Block)
    return {};
  const protocol::Fact fact = slot.place.source == protocol::Place::Source::Grid
                                  ? protocol::smallGrid
                                  : protocol::Fact{uint64_t{1} << 31, protocol::Fact::Kind::Below};
  return fact.holdsFor(value) ? fact : protocol::Fact{};
}

namespace {

protocol::Fact strongestFact(const protocol::Slot &slot, uint64_t value) {
  if (slot.type != protocol::Slot::Type::Pointer)
    return slot.wantsValue ? protocol::Fact{value, protocol::Fact::Kind::Equals} : magnitudeFact(slot, value);
  if (value == 0)
    return slot.wantsValue ? protocol::Fact{0, protocol::Fact::Kind::Equals} : protocol::Fact{};
  if (slot.wantsAlignment && value % 8 == 0)
    return {value % 16 == 0 ? 16U : 8U, protocol::Fact::Kind::Aligned};
  return slot.wantsValue ? protocol::Fact{1, protocol::Fact::Kind::Aligned} : protocol::Fact{};
}

} // namespace

FactPolicy::FactPolicy(std::span<const protocol::Slot> slots) : slots_(slots), histories_(slots.size()) {}

std::vector<size_t> FactPolicy::observe(std::span<const uint64_t> values, std::span<protocol::Fact> facts) {
  std::vector<size_t> givenUp;
  for (size_t i = 0; i < slots_.size(); ++i) {
    History &history = histories_[i];
    if (!history.dynamic) {
      facts[i] = strongestFact(slots_[i], values[i]);
      const std::span seen(history.seen.data(), history.count);
      if (std::ranges::find(seen, facts[i]) != seen.end())
        continue;
      if (history.count < (slots_[i].wanted ? maxValuesWanted : valuesPerSlot_)) {
        history.seen[history.count++] = facts[i];
        continue;
      }
      history.dynamic = true;
      givenUp.push_back(i);
    }
    facts[i] = magnitudeFact(slots_[i], values[i]);
  }
  return givenUp;
}

void FactPolicy::tighten() {
  valuesPerSlot_ = 1;
  for (size_t i = 0; i < slots_.size(); ++i)
    histories_[i].dynamic |= histories_[i].count > 1 && !slots_[i].wanted;
}

} // namespace hone::runtime
