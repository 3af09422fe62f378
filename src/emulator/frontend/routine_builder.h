#pragma once

#include "emulator/decode/linkage.h"

namespace hone::emulator {

/// Turns the routine's body into its basic blocks.
void decodeRoutine(PtxRoutine &routine, KernelLinkage &linkage);

} // namespace hone::emulator
