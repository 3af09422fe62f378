#pragma once

#include "emulator/frontend/program.h"

namespace hone::emulator {

/// What the routines of a kernel share while they are decoded.
struct KernelLinkage {
  struct Placement {
    /// If Local, the offset is from the base of the routine's frame.
    ptx::Space space;
    StackObject object;
  };

  const Program &program;
  Kernel &kernel;
  /// Of shared, local and parameter variables.
  std::unordered_map<const ptx::Variable *, Placement> placements;
  uint32_t reservedSharedOffset = 0;
};

/// Turns the routine's body into its basic blocks.
void decodeRoutine(Routine &routine, KernelLinkage &linkage);

} // namespace hone::emulator
