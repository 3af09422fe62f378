#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// Emits the ops that go before an instruction of a checked kernel: they tell the Checker of its accesses,
/// and give its results their taints. Returns its terminator's `observation`, if it needs one. It may take
/// any modifiers.
Op instrument(Decoder &decoder);

/// Emits the op that checks the instruction's guard, if it has one.
void instrumentGuard(Decoder &decoder);

} // namespace hone::emulator
