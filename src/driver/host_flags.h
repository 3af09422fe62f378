#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// The options of -Xcompiler are written for g++, but Clang compiles the host code of a CUDA source. This
/// returns them as Clang is to get them: translated where it has other words, and without those that it
/// lacks. Throws for an option that the host compiler rejects too, or whose loss would change the program.
const Arguments &hostFlagsForClang(const Options &options);

} // namespace hone::driver
