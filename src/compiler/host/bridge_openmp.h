#pragma once

#include <filesystem>

namespace llvm {
class Module;
} // namespace llvm

namespace hone::host {

/// Has the OpenMP directives in Clang's host module call GCC's runtime, if shim/openmp.cpp covers them all.
/// `prefix` is where Hone is installed.
void bridgeOpenMp(llvm::Module &host, const std::filesystem::path &prefix);

} // namespace hone::host
