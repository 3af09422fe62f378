#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// Parses honecc's arguments, between those of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
Options parseCommandLine(const Arguments &arguments);

/// Puts NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS around the arguments.
Arguments withEnvironmentFlags(const Arguments &arguments);

} // namespace hone::driver
