#pragma once

#include "variant/device_options.h"
#include "variant/explanation.h"
#include "variant/link_unit.h"

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace hone {

class Target;

/// What an object carries, for one architecture, so that it can be specialised or linked later.
struct SpecializationImage {
  std::string bitcode;
  /// Only of relocatable code. Its module id and what was made from it are for the caller to fill in.
  std::optional<LinkUnit> forLink;
  /// The encoded KernelSummary of each kernel, by its device name.
  std::map<std::string, std::string> summaries;
};

struct DeviceCode {
  std::string ptx;
  /// Empty if nothing needs it.
  SpecializationImage image;
  /// If the options asked for it.
  std::optional<ModuleExplanation> explanation{};
};

/// Compiles Clang's unoptimised device module (no LLVM pass run, libdevice not linked) to PTX.
DeviceCode compileDevice(llvm::Module &module, const DeviceOptions &options,
                         const std::filesystem::path &libdevice, const std::filesystem::path &toolkit);

/// Makes the virtual calls direct, in a module whose results are defined and that no other is linked with.
void closeWorld(llvm::Module &module, const Target &target, const DeviceOptions &options);

/// The second half of that, for a module whose results are defined.
DeviceCode finishDevice(llvm::Module &module, const DeviceOptions &options,
                        const std::filesystem::path &toolkit);

/// What --hone-disable calls the optimisation across files at the device link.
inline constexpr const char *linkPassName = "link-files";

/// The names that --hone-disable accepts.
std::vector<std::string> optionalPassNames();

} // namespace hone
