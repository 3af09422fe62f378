#include "gpu/toolkit.h"

#include "gpu/toolkit_stand_in.h"
#include "support/environment.h"
#include "support/error.h"

#include <vector>

namespace hone::gpu {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view targetFolder = "targets/x86_64-linux";

bool isComplete(const Toolkit &toolkit) {
  std::error_code ignored;
  return fs::exists(toolkit.tool("ptxas"), ignored) && fs::exists(toolkit.libdevice(), ignored);
}

/// The first that is set, or else null.
const char *toolkitVariable() {
  return environmentValue("CUDA_HOME") ? "CUDA_HOME" : environmentValue("CUDA_PATH") ? "CUDA_PATH" : nullptr;
}

} // namespace

bool isToolkitStandIn(const fs::path &folder) {
  std::error_code ignored;
  return fs::is_symlink(folder / originalToolkitLink, ignored);
}

std::optional<fs::path> chosenToolkitStandIn() {
  const char *variable = toolkitVariable();
  const fs::path folder = variable ? environmentValue(variable).value_or("") : "";
  return variable && isToolkitStandIn(folder) ? std::optional(folder) : std::nullopt;
}

Toolkit Toolkit::find() {
  if (const auto standIn = chosenToolkitStandIn()) {
    const Toolkit original{fs::read_symlink(*standIn / originalToolkitLink)};
    if (!isComplete(original))
      fail("{0} stands in for the CUDA toolkit in {1}, which is gone; run `CUDA_HOME=TOOLKIT hone toolkit "
           "{0}`",
           standIn->string(), original.root.string());
    return original;
  }
  if (const char *variable = toolkitVariable()) {
    const Toolkit chosen{environmentValue(variable).value_or("")};
    if (!isComplete(chosen))
      fail("no CUDA toolkit in {}={}; point it at a folder that holds bin/ptxas and nvvm/libdevice", variable,
           chosen.root.string());
    return chosen;
  }
  std::vector<Toolkit> candidates;
  if (const auto ptxas = findOnPath("ptxas"))
    candidates.push_back({fs::canonical(*ptxas).parent_path().parent_path()});
  candidates.push_back({HONE_BUILD_CUDA_ROOT});
  candidates.push_back({"/usr/local/cuda"});
  for (const Toolkit &candidate : candidates)
    if (isComplete(candidate))
      return candidate;
  fail("no CUDA toolkit found; install CUDA 13 and set CUDA_HOME to its folder");
}

fs::path Toolkit::includeFolder() const {
  return fs::exists(root / targetFolder) ? root / targetFolder / "include" : root / "include";
}

fs::path Toolkit::libraryFolder() const {
  if (fs::exists(root / targetFolder))
    return root / targetFolder / "lib";
  // NVIDIA's wheels have only lib.
  return root / (fs::exists(root / "lib64") || !fs::exists(root / "lib") ? "lib64" : "lib");
}

} // namespace hone::gpu
