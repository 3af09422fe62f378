#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hone::gpu {

/// What each thread of a function takes in machine code.
struct ThreadResources {
  unsigned registers = 0;
  unsigned stackBytes = 0;
  /// A static count, without the padding at the end.
  unsigned instructions = 0;
};

using ResourcesByFunction = std::map<std::string, ThreadResources, std::less<>>;

/// Throws if the cubin is damaged.
ResourcesByFunction readCubinResources(std::string_view cubin);

} // namespace hone::gpu
