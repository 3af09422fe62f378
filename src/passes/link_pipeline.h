#pragma once

#include "passes/device_pipeline.h"
#include "variant/messages.h"

#include <span>

namespace hone {

/// Joins the bitcode of relocatable objects into one whole program, and compiles that. Its arithmetic is
/// already sealed, so every result has the bits that it has when nvlink joins their machine code.
DeviceCode linkDevice(std::span<const ModuleImage> units, const DeviceOptions &options,
                      const std::filesystem::path &toolkit);

} // namespace hone
