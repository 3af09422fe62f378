#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace hone::gpu {

/// A static count of the machine code that lies in so many nested loops.
struct CodeAtDepth {
  /// The instructions that neither spill nor refill a register.
  unsigned others = 0;
  unsigned wordsSpilled = 0;
  unsigned wordsRefilled = 0;
};
/// The last also has all that is deeper.
using CodeByDepth = std::array<CodeAtDepth, 4>;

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
  CodeByDepth code{};
};

using ResourcesByFunction = std::map<std::string, KernelResources, std::less<>>;

/// The resources of a cubin's functions. Throws if it is damaged.
ResourcesByFunction readCubinResources(std::string_view cubin);

} // namespace hone::gpu
