#pragma once

#include "driver/cuda_source.h"

namespace hone::driver {

// --hone-fallback: the only place that runs nvcc.

/// Compiles the source in a process of its own, which may even crash. If that fails, nvcc compiles it.
void compileWithFallback(const Build &build, const Compilation &compilation);

/// Whether the option is on this command line or among the environment's flags.
bool asksForFallback(const Arguments &arguments);

/// Hands a whole command line to nvcc, because honecc cannot read it. Returns the exit status.
int fallBack(const Arguments &arguments, std::string_view why);

} // namespace hone::driver
