#pragma once

#include "gpu/cubin_reader.h"

#include <optional>

namespace hone::emulator {

/// What the kernels would need once a driver had assembled the PTX for the emulated device, with the options
/// that the fatbin holds for ptxas. Nothing if there is no ptxas, or it fails. Like a driver, it caches the
/// result.
std::optional<gpu::ResourcesByFunction> resourcesAfterAssembly(std::string_view ptx, std::string_view options,
                                                               bool archSpecific);

} // namespace hone::emulator
