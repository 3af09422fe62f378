#pragma once

#include "compiler/summary/module_image.h"
#include "protocol/device_options.h"
#include "protocol/explanation.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hone::pipeline {

class Target;

struct DeviceCode {
  std::string ptx;
  /// Empty if nothing needs it.
  summary::SpecializationImage image;
  /// If the options asked for it.
  std::optional<protocol::ModuleExplanation> explanation{};
};

/// Compiles Clang's unoptimised device module (no LLVM pass run, libdevice not linked) to PTX.
DeviceCode compileDevice(llvm::Module &module, const protocol::DeviceOptions &options,
                         const std::filesystem::path &libdevice, const std::filesystem::path &toolkit);

/// Makes the virtual calls direct, in a module whose results are defined and that no other is linked with.
void closeWorld(llvm::Module &module, const Target &target, const protocol::DeviceOptions &options);

/// Compiles a module whose results are defined to PTX, and packs what its object is to carry.
DeviceCode finishDevice(llvm::Module &module, const protocol::DeviceOptions &options,
                        const std::filesystem::path &toolkit);

} // namespace hone::pipeline
