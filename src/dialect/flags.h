#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <string>
#include <vector>

namespace hone::dialect {

/// The options that make Clang read CUDA as nvcc does, for both sides.
std::vector<std::string> clangFlags();

/// The options for the device side alone.
std::vector<std::string> deviceFlags();

/// The options that make host code behave as with g++. They go before the user's.
std::vector<std::string> hostDefaults(llvm::ArrayRef<std::string> userFlags);

} // namespace hone::dialect
