#pragma once

#include "runtime/compiles/compile_queue.h"

#include <future>

namespace hone::runtime {

/// Runs hone-selftest, and caches its answer. That has no findings if it could not be run.
std::future<protocol::SelfTest> startSelfTest(CompileQueue &queue, bool onEmulator, int ordinal,
                                              std::string device);

} // namespace hone::runtime
