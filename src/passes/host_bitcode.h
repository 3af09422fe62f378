#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>

namespace hone {

/// Reads one of the installed bitcode files of src/shim, ready to be linked into `host`.
std::unique_ptr<llvm::Module> loadHostBitcode(const llvm::Module &host, const std::filesystem::path &path);

} // namespace hone
