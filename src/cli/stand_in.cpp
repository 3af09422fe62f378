#include "cli/stand_in.h"

#include "cli/shell_words.h"
#include "gpu/toolkit_stand_in.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

/// From each name to where it leads.
using Links = std::map<std::string, fs::path>;

constexpr char xmakeSettings[] = "xmake-settings.lua";

Links linksInto(const fs::path &folder) {
  Links links;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    links[entry.path().filename()] = entry.path();
  return links;
}

/// Builds may be running, and other shells starting, so each link that is right stays, and others are
/// replaced in one step.
void setLinks(const fs::path &folder, const Links &links) {
  fs::create_directories(folder);
  std::error_code ignored;
  for (const auto &[name, target] : links)
    if (fs::read_symlink(folder / name, ignored) != target) {
      const fs::path draft = folder / fmt::format(".{}.{}", name, getpid());
      fs::create_symlink(target, draft);
      fs::rename(draft, folder / name);
    }
  for (const auto &[name, path] : linksInto(folder))
    if (!links.contains(name) && !name.starts_with('.') && fs::is_symlink(path))
      fs::remove(path);
}

/// Marks a new or empty folder as a stand-in, in one step: shells that start together all make the same one.
void claim(const fs::path &folder, const gpu::Toolkit &original) {
  if (!fs::exists(folder))
    fs::create_directories(folder);
  std::error_code error;
  if (fs::is_directory(folder) && fs::is_empty(folder))
    fs::create_symlink(original.root, folder / gpu::originalToolkitLink, error);
  if (!gpu::isToolkitStandIn(folder))
    fail("{} {}; name a new or empty folder that you can write", folder.string(),
         error ? "cannot be written" : "is in use for something else");
}

/// ccache takes a compiler with another date for another compiler.
void writeIfChanged(const fs::path &file, const std::string &text, unsigned mode) {
  if (!fs::exists(file) || readFile(file) != text)
    writeFileAtomically(file, text, mode);
}

/// Wheels hold libcudart.so.13, but not the name libcudart.so that the linker looks for.
Links withNamesForLinker(const Links &libraries) {
  Links all = libraries;
  for (const auto &[name, path] : libraries)
    if (const size_t version = name.find(".so."); version != std::string::npos)
      all.emplace(name.substr(0, version) + ".so", path);
  return all;
}

} // namespace

std::string honeccScript(const fs::path &folder) {
  const fs::path honecc = installPrefix() / "bin/honecc";
  return fmt::format(
      "# Compiler caches see from this line that honecc has changed: {}\n"
      "export CUDA_HOME={}\nhonecc={}\n"
      "[ -x \"$honecc\" ] && exec \"$honecc\" \"$@\"\n"
      "echo \"nvcc: error: $honecc is gone; run: hone toolkit \\\"$CUDA_HOME\\\"\" >&2\nexit 1\n",
      fs::last_write_time(honecc).time_since_epoch().count(), shellQuoted(folder.native()),
      shellQuoted(honecc.native()));
}

void makeStandIn(const fs::path &folder, const gpu::Toolkit &toolkit, std::string_view script) {
  if (folder.native().find(':') != std::string::npos)
    fail("PATH cannot hold {}; name a folder without ':'", folder.string());
  const gpu::Toolkit original{fs::absolute(toolkit.root)};
  claim(folder, original);
  Links top = linksInto(original.root), programs = linksInto(original.root / "bin");
  top.erase("bin");
  programs.erase("nvcc");
  top[gpu::originalToolkitLink] = original.root;
  top["include"] = original.includeFolder();
  top["lib64"] = original.libraryFolder();
  if (!fs::exists(original.libraryFolder() / "libcudart.so")) {
    setLinks(folder / "libraries", withNamesForLinker(linksInto(original.libraryFolder())));
    top["lib64"] = top["lib"] = "libraries";
    top.erase("targets");
  }
  setLinks(folder, top);
  setLinks(folder / "bin", programs);
  writeIfChanged(folder / "bin/nvcc", fmt::format("#!/bin/sh\n{}", script), 0777);
  // xmake takes /usr/local/cuda, whatever PATH and CUDA_HOME say.
  writeIfChanged(folder / xmakeSettings, fmt::format("set_config(\"cuda\", [==[{}]==])\n", folder.string()),
                 0666);
}

std::map<std::string, std::string> variablesOfStandIn(const fs::path &folder) {
  // A Makefile's $(NVCC) has no quotes around it.
  const fs::path nvcc = folder / "bin/nvcc";
  return {{"CUDA_HOME", folder},
          {"CUDA_PATH", folder},
          {"CUDA_ROOT", folder},
          {"CUDACXX", nvcc},
          {"NVCC", needsQuotes(nvcc.native()) ? "nvcc" : nvcc},
          {"XMAKE_RCFILES", folder / xmakeSettings}};
}

} // namespace hone::cli
