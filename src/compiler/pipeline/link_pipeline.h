#pragma once

#include "compiler/pipeline/device_pipeline.h"
#include "protocol/messages.h"

#include <span>

namespace hone::pipeline {

/// Joins the bitcode of relocatable objects into one whole program, and compiles that. Its arithmetic is
/// already sealed, so every result has the bits that it has when nvlink joins their machine code.
DeviceCode linkDevice(std::span<const protocol::ModuleImage> units, const protocol::DeviceOptions &options,
                      const std::filesystem::path &toolkit);

} // namespace hone::pipeline
