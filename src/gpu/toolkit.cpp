#include "gpu/toolkit.h"

#include "support/environment.h"
#include "support/error.h"

#include <vector>

namespace hone {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view targetFolder = "targets/x86_64-linux";

bool isComplete(const Toolkit &toolkit) {
  std::error_code ignored;
  return fs::exists(toolkit.tool("ptxas"), ignored) && fs::exists(toolkit.libdevice(), ignored);
}

} // namespace

Toolkit Toolkit::find() {
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const auto root = environmentValue(variable)) {
      if (!isComplete({*root}))
        fail("no CUDA toolkit in {}={}; point it at a folder that holds bin/ptxas and nvvm/libdevice",
             variable, *root);
      return {*root};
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
  return fs::exists(root / targetFolder) ? root / targetFolder / "lib" : root / "lib64";
}

} // namespace hone
