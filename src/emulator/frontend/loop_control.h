#pragma once

#include "emulator/decode/ptx_routine.h"
#include "ptx/loop_nest.h"

namespace hone::emulator {

/// What can decide when a routine's loops end, or what they do to memory. A thread that comes back to a place
/// with the same values in these, having stored nothing, would go round for ever if left alone. Counts of
/// tries and delays between them are left out, which is what tells waiting from working.
struct LoopControl {
  /// By their index in the body.
  std::vector<bool> registers;
  /// The basic blocks whose reading of the clock can end a loop.
  std::vector<unsigned> timedBlocks;
};

LoopControl findLoopControl(const PtxRoutine &routine, std::span<const unsigned> blockOf,
                            const std::vector<std::vector<unsigned>> &successors, const ptx::LoopNest &loops);

} // namespace hone::emulator
