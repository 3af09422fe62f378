#pragma once

#include "driver/cuda_source.h"

namespace hone::driver {

/// Takes a .ptx or .cubin file to a cubin, a fatbin or a relocatable object.
void compileDeviceSource(Build &build, const Compilation &compilation);

} // namespace hone::driver
