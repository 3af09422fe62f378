#pragma once

#include <cstdint>
#include <functional>

namespace hone::emulator {

/// Runs `job` on this thread and on up to `helpers` others, those that wake before this thread is done. There
/// is one thread for each core, or HONE_EMULATOR_THREADS. Calls must not overlap, and `job` must not throw.
void runOnWorkers(uint64_t helpers, const std::function<void()> &job);

} // namespace hone::emulator
