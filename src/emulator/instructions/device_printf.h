#pragma once

#include "emulator/machine/warp.h"

namespace hone::emulator {

struct PrintedText {
  std::string text;
  unsigned argumentCount = 0;
};

/// Formats one lane's call of vprintf. Both addresses are generic, and each argument is aligned to its size.
PrintedText formatDevicePrintf(Warp &warp, unsigned lane, uint64_t format, uint64_t arguments);

std::string readDeviceString(Warp &warp, unsigned lane, uint64_t address, size_t maxLength = SIZE_MAX);

} // namespace hone::emulator
