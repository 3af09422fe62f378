#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

struct SpecialValue {
  Slot slot;
  unsigned bytes;
};

/// Emits the op that reads a register such as %tid.x. It writes to `target`, if that is given and the
/// register has 32 bits.
SpecialValue readSpecialRegister(Decoder &decoder, const ptx::Operand &operand, Slot target = {});

} // namespace hone::emulator
