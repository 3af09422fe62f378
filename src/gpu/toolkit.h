#pragma once

#include <filesystem>
#include <string_view>

namespace hone::gpu {

/// An installed CUDA toolkit.
struct Toolkit {
  std::filesystem::path root;

  /// CUDA_HOME or CUDA_PATH if set, else the toolkit of the ptxas on PATH, the one that Hone was built
  /// with, or /usr/local/cuda.
  static Toolkit find();

  std::filesystem::path tool(std::string_view name) const { return root / "bin" / name; }
  std::filesystem::path libdevice() const { return root / "nvvm/libdevice/libdevice.10.bc"; }
  std::filesystem::path includeFolder() const;
  std::filesystem::path libraryFolder() const;
};

} // namespace hone::gpu
