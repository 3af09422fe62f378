#pragma once

#include "driver/build.h"
#include "gpu/assembler.h"

namespace hone::driver {

// The toolkit's programs as steps of a build. Under --dryrun they return nothing.

/// Prints what ptxas does.
std::string runPtxas(const Build &build, const ArchitectureName &real, const std::string &ptx,
                     bool fitRegisters = false);

/// The images of one virtual architecture in a program, with the twins that its kernels need for large
/// blocks.
std::vector<gpu::FatbinImage> assembleForProgram(const Build &build, const protocol::DeviceOptions &device,
                                                 const std::string &ptx,
                                                 const std::set<ArchitectureName> &reals, bool embedsPtx);

/// `flags` come before the user's.
std::string runFatbinary(const Build &build, std::span<const gpu::FatbinImage> images, Arguments flags);

/// The flag of fatbinary through which a driver gets ptxas's options.
std::string driverOptionsFlag(const protocol::DeviceOptions &device);

/// The flags for the fatbin of a source.
Arguments fatbinFlagsFor(const Options &options, const std::string &source);

} // namespace hone::driver
