#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace hone::protocol {

/// Where in a launch a value is found.
struct Place {
  enum class Source : uint8_t { Parameter, Block, Grid };
  Source source = Source::Parameter;
  /// The parameter's position, or the axis.
  uint32_t index = 0;
  /// Bytes into the parameter; not zero only inside a struct.
  uint32_t offset = 0;
  uint32_t size = 4;

  auto operator<=>(const Place &) const = default;
};

/// As in "arg2+8" or "grid.x".
std::string describePlace(const Place &place);

} // namespace hone::protocol
