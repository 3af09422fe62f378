#include "cli/device.h"

#include "gpu/installed_devices.h"
#include "gpu/toolkit.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <cstdlib>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

enum class Place { First, Last };

void addToSearchList(const char *variable, const std::string &entry, Place place) {
  std::string list = entry;
  if (const auto old = environmentValue(variable))
    list = place == Place::First ? entry + ":" + *old : *old + ":" + entry;
  setenv(variable, list.c_str(), /*replace=*/1);
}

void selectEmulator() {
  const fs::path folder = installPrefix() / "lib/hone/emulator";
  if (!fs::exists(folder / "libcudart.so.13"))
    fail("the emulator is missing from {}; build or install all of Hone", folder.string());
  if (folder.native().find_first_of(":;") != std::string::npos)
    fail("the loader cannot search {}; move Hone to a path without ':' or ';'", folder.string());
  addToSearchList("LD_LIBRARY_PATH", folder, Place::First);
  // An RPATH is searched before LD_LIBRARY_PATH, but a library that is already loaded wins over both.
  addToSearchList("LD_PRELOAD", "libhone_preload.so", Place::Last);
}

} // namespace

Device chooseDevice(std::string_view name) {
  if (name == "emulator")
    return Device::Emulator;
  if (name != "auto" && name != "gpu")
    fail("unknown device '{}'; use --device=auto, gpu or emulator", name);
  const bool found = !installedComputeCapabilities().empty();
  if (name == "auto")
    printNote(found ? "running on the GPU" : "no GPU found, running on the emulator");
  else if (!found)
    fail("no NVIDIA GPU with a working driver was found; use --device=emulator");
  return found ? Device::Gpu : Device::Emulator;
}

void checkEmulable(const fs::path &program) {
  // Strings survive stripping: the name of a needed library, and the runtime's own error messages.
  const std::string contents = readFile(program);
  const auto holds = [&](std::string_view text) { return contents.find(text) != std::string::npos; };
  if (!contents.starts_with("\177ELF") || holds("libcudart.so.13"))
    return;
  if (holds("CUDA driver version is insufficient for CUDA runtime version"))
    fail("{} holds a static CUDA runtime, which the emulator cannot replace; link it with -cudart shared",
         program.string());
  if (holds("libcudart.so.1") && holds("__cudaRegisterFatBinary"))
    fail("{} needs an older CUDA runtime than the emulator's; rebuild it with CUDA 13", program.string());
}

void selectRuntime(Device device) {
  if (device == Device::Emulator)
    return selectEmulator();
  try {
    addToSearchList("LD_LIBRARY_PATH", Toolkit::find().libraryFolder(), Place::Last);
  } catch (const Error &error) {
    log("{}", error.what()); // A program that is already built may find its libraries without a toolkit.
  }
}

} // namespace hone::cli
