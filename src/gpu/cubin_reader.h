#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hone::gpu {

/// What a kernel takes in machine code, with the functions that ptxas has put into it.
struct KernelResources {
  unsigned registers = 0;
  /// The stack of each thread.
  unsigned stackBytes = 0;
  /// The widths of the instructions that spill a register, summed: ptxas's "spill stores".
  unsigned spillBytes = 0;
  /// The static shared memory of a block.
  unsigned sharedBytes = 0;
  /// A static count, without the padding at the end.
  unsigned instructions = 0;
};

using ResourcesByFunction = std::map<std::string, KernelResources, std::less<>>;

/// The resources of a cubin's functions. Throws if it is damaged.
ResourcesByFunction readCubinResources(std::string_view cubin);

} // namespace hone::gpu
