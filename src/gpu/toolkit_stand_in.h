#pragma once

#include <filesystem>
#include <optional>

namespace hone::gpu {

/// A stand-in is a folder of links to a toolkit's files, in which `nvcc` is another program. `hone toolkit`
/// makes one. This link in it leads to the toolkit.
constexpr char originalToolkitLink[] = "nvidia-toolkit";

bool isToolkitStandIn(const std::filesystem::path &folder);

/// The stand-in that CUDA_HOME or CUDA_PATH names, if either does.
std::optional<std::filesystem::path> chosenToolkitStandIn();

} // namespace hone::gpu
