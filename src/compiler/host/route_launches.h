#pragma once

#include "compiler/summary/module_image.h"

#include <filesystem>
#include <span>

namespace hone::host {

/// Embeds `images` in Clang's unoptimised host module. If they are for variants, it links the shim into it
/// and sends its launches and synchronisations through the shim. `prefix` is where Hone is installed.
void routeLaunches(llvm::Module &host, std::span<const summary::SpecializationImage> images,
                   bool deviceRecurses, const std::filesystem::path &prefix);

/// What a device link tells the runtime of one kernel; see HoneLinkedKernel in shim/interface.h.
struct LinkedKernel {
  std::string imageDigest, name;
  std::string summary{};
};

/// The kernels whose variants are made from one image. The bitcode is empty if they keep their objects'
/// images.
struct LinkedKernels {
  std::string bitcode;
  std::vector<LinkedKernel> kernels{};
};

/// Embeds the linked kernels in the device link's own host module.
void registerLinkedKernels(llvm::Module &host, std::span<const LinkedKernels> linked,
                           const std::filesystem::path &prefix);

} // namespace hone::host
