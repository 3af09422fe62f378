#pragma once

#include "protocol/facts.h"

#include <array>
#include <span>
#include <vector>

namespace hone::runtime {

/// What can still be said of a value that is left dynamic.
protocol::Fact magnitudeFact(const protocol::Slot &slot, uint64_t value);

/// Watches a kernel's launches, and says which facts are worth a variant. A slot that keeps changing is
/// given up for good, and then only its magnitude is used, while the others are still folded.
class FactPolicy {
public:
  static constexpr size_t maxValuesPerSlot = 3;
  /// For a slot that the program has asked for.
  static constexpr size_t maxValuesWanted = 7;

  explicit FactPolicy(std::span<const protocol::Slot> slots);

  /// Sets the kind and value of each of `facts`. Returns the slots that have just been given up.
  std::vector<size_t> observe(std::span<const uint64_t> values, std::span<protocol::Fact> facts);

  /// From now on, only slots that have never changed are folded. For when variants run short.
  void tighten();

private:
  struct History {
    std::array<protocol::Fact, maxValuesWanted> seen;
    size_t count = 0;
    bool dynamic = false;
  };

  std::span<const protocol::Slot> slots_;
  std::vector<History> histories_;
  size_t valuesPerSlot_ = maxValuesPerSlot;
};

} // namespace hone::runtime
