#pragma once

#include "driver/options/options.h"

namespace hone::driver {

std::string escapeForMake(const std::string &file);

/// The rule that -M writes. `files` begins with the source; `phonyTargets` adds an empty rule for each other.
std::string formatMakeRule(const std::string &target, const Arguments &files, bool phonyTargets);

} // namespace hone::driver
