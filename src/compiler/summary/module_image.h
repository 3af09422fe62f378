#pragma once

#include "protocol/messages.h"

#include <llvm/IR/Module.h>

#include <filesystem>
#include <map>
#include <optional>

namespace hone::summary {

/// What an object carries, for one architecture, so that it can be specialised or linked later.
struct SpecializationImage {
  std::string bitcode;
  /// What the device link needs to know, if the code is relocatable. The module id, and what was made from
  /// it, are for the caller to fill in.
  std::optional<protocol::LinkUnit> forLink;
  /// The encoded KernelSummary of each kernel, by its device name.
  std::map<std::string, std::string> summaries;
};

/// An encoded ModuleImage.
std::string packImage(const llvm::Module &module, const protocol::DeviceOptions &options);

/// Packs a module after its defining steps, with all that the options ask to be said about it.
SpecializationImage makeImage(llvm::Module &module, const protocol::DeviceOptions &options,
                              const std::filesystem::path &toolkit);

/// Unpacks a module. Its functions are read when they are needed.
std::unique_ptr<llvm::Module> openImage(const protocol::ModuleImage &image, llvm::LLVMContext &context);

} // namespace hone::summary
