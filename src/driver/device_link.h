#pragma once

#include "driver/build.h"

namespace hone::driver {

/// Whether any of `objects`, or of the static libraries named with -l, holds relocatable device code.
bool needsDeviceLink(const Build &build, const Arguments &objects);

/// Links that code with nvlink, into an object that registers it as nvcc's does.
void linkDeviceCode(Build &build, const Arguments &objects, const std::string &output);

} // namespace hone::driver
