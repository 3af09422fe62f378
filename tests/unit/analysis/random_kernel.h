#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace hone::analysis {

/// A kernel `@kernel(ptr %a, i32 %width, i32 %count)` and one launch of it.
struct RandomKernel {
  std::string text;
  /// blockDim and gridDim.
  std::array<uint32_t, 6> sizes;
  uint32_t width, count;
};

/// Its addresses follow the usual patterns, and often miss being distinct by a little: a bound that is off by
/// one, a lost guard, or an index that wraps.
RandomKernel drawKernel(unsigned seed);

} // namespace hone::analysis
