#pragma once

#include "variant/device_options.h"

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace hone {

/// What an object carries, for one architecture, so that its kernels can be specialised later.
struct SpecializationImage {
  std::string bitcode;
  /// The encoded KernelSummary of each kernel, by its device name.
  std::map<std::string, std::string> summaries;
};

struct DeviceCode {
  std::string ptx;
  /// Empty if specialisation is off.
  SpecializationImage image;
};

/// Compiles Clang's unoptimised device module (no LLVM pass run, libdevice not linked) to PTX.
DeviceCode compileDevice(llvm::Module &module, const DeviceOptions &options,
                         const std::filesystem::path &libdevice);

/// The names that --hone-disable accepts.
std::vector<std::string> optionalPassNames();

} // namespace hone
