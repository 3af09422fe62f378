#pragma once

#include "emulator/api/core/work.h"

namespace hone::emulator {

/// Runs a grid and all that descends from it. A fault becomes the context's error.
Task kernelTask(KernelWork launch);

} // namespace hone::emulator
