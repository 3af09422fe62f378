#pragma once

#include "passes/device_pipeline.h"

#include <filesystem>
#include <span>

namespace hone {

/// Embeds `images` in Clang's unoptimised host module, links the shim into it, and sends its launches and
/// synchronisations through the shim. `prefix` is where Hone is installed.
void routeLaunches(llvm::Module &host, std::span<const SpecializationImage> images,
                   const std::filesystem::path &prefix);

} // namespace hone
