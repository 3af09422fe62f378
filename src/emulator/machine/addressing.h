#pragma once

#include "emulator/machine/thread_block.h"

namespace hone::emulator {

// A generic address of shared, local or parameter memory lies in a 4 GiB window, where the host maps nothing.
// Constant memory needs none, as its bank is an allocation.

constexpr uint64_t firstWindow = uint64_t{1} << 45;

constexpr uint64_t windowOf(ptx::Space space) { return firstWindow + (static_cast<uint64_t>(space) << 32); }

constexpr ptx::Space spaceOf(uint64_t generic) {
  using enum ptx::Space;
  for (const ptx::Space space : {Shared, Local, Param})
    if (generic >> 32 == windowOf(space) >> 32)
      return space;
  return Global;
}

/// Where one lane's access is in host memory. Throws a Fault if it is misaligned or out of bounds. In local
/// memory only a word is contiguous. The last `unusedTail` bytes need not be in bounds.
std::byte *locate(Warp &warp, unsigned lane, ptx::Space space, uint64_t address, unsigned size,
                  unsigned unusedTail = 0);

/// Reads up to 8 bytes at a generic address.
uint64_t readGeneric(Warp &warp, unsigned lane, uint64_t address, unsigned size);

} // namespace hone::emulator
