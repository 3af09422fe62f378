#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor, once the modifiers up to .tensor are taken.
void decodeTensorCopy(Decoder &decoder);

} // namespace hone::emulator
