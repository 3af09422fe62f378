#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

struct SpecialValue {
  Slot slot;
  unsigned bytes;
};

/// Emits the op that reads a register such as %tid.x.
SpecialValue readSpecialRegister(Decoder &decoder, const ptx::Operand &operand);

} // namespace hone::emulator
