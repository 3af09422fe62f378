#pragma once

#include "driver/build.h"

namespace hone::driver {

/// Whether any of `objects`, or of the static libraries named with -l, holds relocatable device code.
bool needsDeviceLink(const Build &build, const Arguments &objects);

/// Links the relocatable device code. Returns an object that registers it as nvcc's does, or the fatbin,
/// cubin or PTX that `product` names.
std::string linkDeviceCode(Build &build, const Arguments &objects, Goal product = Goal::Object);

/// Joins the relocatable device code into a new relocatable object. nvlink reads only the first fatbin of an
/// object, so this one must come first when the host's linker joins them all.
std::string joinRelocatableCode(Build &build, const Arguments &objects);

/// Returns nvlink's linker script for programs with more device code than relocations reach.
std::string hostLinkerScript(Build &build);

} // namespace hone::driver
