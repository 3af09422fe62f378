#pragma once

#include "driver/options/options.h"

#include <set>

namespace hone::driver {

/// A name such as sm_90a or compute_90a, without its prefix.
struct ArchitectureName {
  unsigned capability;
  /// "", "a" (this chip only) or "f" (its family).
  std::string suffix{};

  std::string name() const { return std::to_string(capability) + suffix; }
  auto operator<=>(const ArchitectureName &) const = default;
};

/// One compilation of the device side, and what is made from its PTX.
struct CodeTarget {
  ArchitectureName virtualArchitecture;
  std::set<ArchitectureName> machineCode{};
  /// Whether the command line asks for the PTX to be embedded.
  bool ptx = false;
};

/// The compute capabilities that can be compiled for, in rising order.
std::vector<unsigned> knownCapabilities();

/// The targets that the options ask for, in rising order. There is at least one.
std::vector<CodeTarget> resolveTargets(const ArchitectureOptions &options);

} // namespace hone::driver
