#include "support/environment.h"

#include "support/text.h"

#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace hone {
namespace fs = std::filesystem;

std::optional<std::string> environmentValue(const char *name) {
  const char *value = secure_getenv(name);
  if (!value || !*value)
    return std::nullopt;
  return value;
}

std::optional<fs::path> findOnPath(std::string_view name) {
  for (const std::string &folder : split(environmentValue("PATH").value_or(""), ':')) {
    fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate))
      return candidate;
  }
  return std::nullopt;
}

fs::path installPrefix() {
  Dl_info info{};
  void *entry = nullptr;
  dladdr1(reinterpret_cast<void *>(&installPrefix), &info, &entry, RTLD_DL_LINKMAP);
  const std::string_view library = entry ? static_cast<link_map *>(entry)->l_name : "";
  if (library.empty())
    return fs::canonical("/proc/self/exe").parent_path().parent_path();
  return fs::canonical(library).parent_path().parent_path().parent_path();
}

} // namespace hone
