#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// mma and wmma.mma.
void decodeMatrixProduct(Decoder &decoder);

} // namespace hone::emulator
