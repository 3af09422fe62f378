#pragma once

#include <compare>
#include <cstdint>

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

} // namespace hone::protocol
