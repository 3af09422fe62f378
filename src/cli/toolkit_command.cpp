#include "cli/commands.h"
#include "cli/shell_words.h"
#include "cli/stand_in.h"
#include "support/environment.h"
#include "support/error.h"

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

/// One for each pair of a Hone and a toolkit. Not in the cache, since build folders remember it.
fs::path defaultFolder(const gpu::Toolkit &toolkit) {
  const auto data = environmentValue("XDG_DATA_HOME"), home = environmentValue("HOME");
  if (!data && !home)
    fail("HOME is not set; name a folder");
  const size_t pair = fs::hash_value(installPrefix() / fs::absolute(toolkit.root).relative_path());
  return (data ? fs::path(*data) : fs::path(home.value_or("")) / ".local/share") /
         fmt::format("hone/toolkit-{:08x}", static_cast<uint32_t>(pair));
}

} // namespace

int toolkitCommand(fs::path folder, bool printsVariables) {
  const gpu::Toolkit toolkit = gpu::Toolkit::find();
  folder =
      (fs::absolute(folder.empty() ? defaultFolder(toolkit) : folder) / "").lexically_normal().parent_path();
  try {
    makeStandIn(folder, toolkit, honeccScript(folder));
  } catch (const fs::filesystem_error &error) {
    fail("cannot make {}: {}: {}; name another folder, as in hone toolkit FOLDER", folder.string(),
         error.path1().string(), error.code().message());
  }
  if (!printsVariables) {
    fmt::print("{}\n", folder.string());
    return 0;
  }
  for (const auto &[name, value] : variablesOfStandIn(folder))
    fmt::print("export {}={}\n", name, shellQuoted(value));
  fmt::print("export PATH={}:\"$PATH\"\n", shellQuoted((folder / "bin").native()));
  return 0;
}

} // namespace hone::cli
