#pragma once

#include <string>
#include <vector>

namespace hone::dialect {

/// The options that make Clang read CUDA as nvcc does, for both sides.
std::vector<std::string> clangFlags();

/// Those for the device side alone.
std::vector<std::string> deviceFlags(bool fastMath);

} // namespace hone::dialect
