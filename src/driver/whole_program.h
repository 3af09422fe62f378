#pragma once

#include "compiler/host/route_launches.h"
#include "driver/build.h"
#include "gpu/assembler.h"

namespace hone::driver {

/// What the bitcode in relocatable objects adds to nvlink's work.
struct WholeProgram {
  /// Code that is optimised across files and takes the place of nvlink's; empty if there is none.
  std::vector<gpu::FatbinImage> images;
  Arguments fatbinFlags;
  /// What the runtime must know of the code that is used.
  std::vector<host::LinkedKernels> kernels;
};

/// `moduleIds` are those of the objects in `files` that nvlink has taken.
WholeProgram optimizeAcrossFiles(const Build &build, const Arguments &files,
                                 const std::set<std::string> &moduleIds,
                                 const std::set<ArchitectureName> &realArchitectures);

} // namespace hone::driver
