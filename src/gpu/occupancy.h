#pragma once

#include "gpu/architectures.h"

#include <cstdint>
#include <optional>

namespace hone::gpu {

/// What one block takes of a multiprocessor.
struct BlockResources {
  unsigned threads;
  /// The registers of each thread; 0 leaves them out of account.
  unsigned registers = 0;
  /// Static and dynamic shared memory together.
  uint64_t sharedBytes = 0;
};

/// How many such blocks one multiprocessor holds at once; 0 if the block cannot be launched.
unsigned residentBlocks(const Architecture &architecture, const BlockResources &block);

/// The next step in occupancy by registers: the most at which a multiprocessor holds more of these blocks.
/// Nothing if fewer registers alone would add no block.
std::optional<unsigned> nextRegisterStep(const Architecture &architecture, const BlockResources &block);

/// Whether needing fewer registers would add a block, or could shrink a stack that may hold spills.
bool isLimitedByRegisters(const Architecture &architecture, const BlockResources &block, unsigned stackBytes);

/// The next step in occupancy by bytes of shared memory, in the same way.
std::optional<uint64_t> nextSharedStep(const Architecture &architecture, const BlockResources &block);

/// The largest block whose threads can each have `registers`. 0 registers stands for an unknown number.
unsigned maxThreadsForRegisters(unsigned registers);

} // namespace hone::gpu
