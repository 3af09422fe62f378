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

/// The second half of that, for a module whose results are defined.
DeviceCode finishDevice(llvm::Module &module, const protocol::DeviceOptions &options,
                        const std::filesystem::path &toolkit);

/// What --hone-disable calls the optimisation across files at the device link.
inline constexpr const char *linkPassName = "link-files";

/// The names that --hone-disable accepts.
std::vector<std::string> optionalPassNames();

} // namespace hone::pipeline
