#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// Carries out a command line that asks for a build.
void build(Options options);

} // namespace hone::driver
