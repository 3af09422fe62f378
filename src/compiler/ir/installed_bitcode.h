#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>

namespace hone::ir {

/// Reads one of the installed bitcode files of src/shim and src/objects, ready to be linked into `user`.
std::unique_ptr<llvm::Module> loadInstalledBitcode(const llvm::Module &user,
                                                   const std::filesystem::path &path);

} // namespace hone::ir
