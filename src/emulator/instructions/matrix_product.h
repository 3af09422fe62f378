#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// Decodes mma and wmma.mma.
void decodeMatrixProduct(Decoder &decoder);

} // namespace hone::emulator
