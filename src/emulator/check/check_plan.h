#pragma once

#include "emulator/machine/code.h"

namespace hone::emulator {

/// An instruction that a finding may name.
struct Site {
  const Routine *routine;
  unsigned instruction;
  unsigned block;

  bool operator==(const Site &) const = default;
};

/// What a front end tells the checks about a kernel while it adds their ops (check_ops.h) to it.
struct CheckPlan final : ObserverFactory {
  /// Makes a Checker.
  std::unique_ptr<Observer> watch(const Cluster &cluster) const override;

  /// Ops and findings refer to them by index.
  std::vector<Site> sites;
  /// The accesses to shared memory are multiples of so many bytes.
  unsigned sharedGranule = 4;
  /// Whether it has loops that wait for a volatile variable to change.
  bool pollsVolatile = false;
};

} // namespace hone::emulator
