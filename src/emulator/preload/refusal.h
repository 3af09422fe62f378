#pragma once

#include <cstdio>
#include <unistd.h>

namespace hone::emulator {

/// Ends the process for a call, or a use of one, that the emulator lacks. Unlike `giveUp`, it needs neither
/// CUDA's headers nor the rest of the emulator.
[[noreturn]] inline void refuse(const char *what) {
  std::fflush(nullptr);
  dprintf(STDERR_FILENO, "hone: the emulator does not support %s\n", what);
  _exit(1);
}

} // namespace hone::emulator
