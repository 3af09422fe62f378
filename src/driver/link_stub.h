#pragma once

#include "driver/build.h"
#include "driver/frontend.h"
#include "gpu/assembler.h"

namespace hone::driver {

/// Returns an object that holds `images`, from the toolkit's source `stub` for registering device code that
/// has no host code of its own. `macro` is a definition that this stub needs.
std::string compileLinkStub(Build &build, std::string_view stub, std::span<const gpu::FatbinImage> images,
                            Arguments fatbinFlags, const std::string &macro,
                            const Frontend::ModuleStep &prepare);

/// Returns such an object for relocatable `images`, which are named after the file `source`.
std::string compileRelocatableStub(Build &build, std::span<const gpu::FatbinImage> images,
                                   const std::string &source);

} // namespace hone::driver
