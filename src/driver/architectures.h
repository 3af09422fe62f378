#pragma once

#include "driver/options.h"

#include <array>
#include <set>

namespace hone::driver {

inline constexpr std::array knownCapabilities = {75U, 80U,  86U,  87U,  88U,  89U,
                                                 90U, 100U, 103U, 110U, 120U, 121U};

/// A name such as sm_90a or compute_90a, without its prefix.
struct Architecture {
  unsigned capability;
  /// "", "a" (this chip only) or "f" (its family).
  std::string suffix{};

  std::string name() const { return std::to_string(capability) + suffix; }
  auto operator<=>(const Architecture &) const = default;
};

/// One compilation of the device side, and what is made from its PTX.
struct CodeTarget {
  Architecture virtualArchitecture;
  std::set<Architecture> machineCode{};
  /// Whether the command line asks for the PTX to be embedded.
  bool ptx = false;
};

/// In rising order; never empty.
std::vector<CodeTarget> resolveTargets(const ArchitectureOptions &options);

} // namespace hone::driver
