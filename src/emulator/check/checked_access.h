#pragma once

#include "emulator/check/race_finder.h"
#include "emulator/machine/addressing.h"

namespace hone::emulator {

/// A load, store or atomic, as the checks see it.
struct CheckedAccess {
  RaceFinder::Action action;
  RaceFinder::Strength strength;
  /// Whether it passes on what its thread has done, even with no fence before it.
  bool releases = false;
  /// Whether an update's result is independent of what was there.
  bool replaces = false;
  AddressOperand address;
  unsigned elementBytes = 0, elements = 1, unusedTail = 0;
  /// For each element, any of which may be empty: the value to store, and the taints of that and of the
  /// result.
  std::vector<Slot> values, valueTaints, resultTaints;
};

} // namespace hone::emulator
