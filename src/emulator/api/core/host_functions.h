#pragma once

#include "emulator/api/core/scheduler.h"

#include <driver_types.h>

namespace hone::emulator {

/// A task that calls the program's function on a thread kept for those, as CUDA does. The function may thus
/// wait for the thread that submitted it. It is given the context's error.
Task hostFunctionTask(std::function<void(cudaError_t)> function);

/// On the same thread, outside any stream.
void callHostFunction(std::function<void()> function);

} // namespace hone::emulator
