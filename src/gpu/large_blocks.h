#pragma once

// A block of 1,024 threads leaves each 64 registers. Hone's kernel may need more than nvcc's, whose launch
// must not be refused for that. So a kernel that may need more gets a twin that is capped at 64, and the shim
// launches the twin where a block does not fit the kernel itself.

#include "gpu/cubin_reader.h"

#include <span>

namespace hone::gpu {

/// The PTX with twins for the kernels that need one in this machine code. Relocatable code has none for a
/// kernel that calls, as nvlink would refuse a callee with more registers. Nor has a kernel that no compiler
/// could fit.
std::string withTwins(std::string_view ptx, const ResourcesByFunction &resources, bool relocatable);

/// The same for PTX that a driver may assemble, for a device on which the registers are unknown. `resources`
/// holds each kernel's most on the known ones, and `options` are ptxas's.
std::string withTwinsForAnyDevice(std::string_view ptx, const ResourcesByFunction &resources,
                                  bool relocatable, std::span<const std::string> options);

} // namespace hone::gpu
