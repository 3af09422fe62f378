#include "measure/device.h"

#include "gpu/elf_file.h"
#include "gpu/installed_devices.h"
#include "gpu/toolkit.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/log.h"
#include "support/mapped_file.h"

#include <algorithm>

namespace hone::measure {
namespace fs = std::filesystem;
namespace {

/// Two search lists as one.
std::string joined(const std::string &first, const std::string &second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

std::string inherited(const char *variable) { return environmentValue(variable).value_or(""); }

/// The user's folders, and then the toolkit's.
std::string libraryPath() {
  std::string folders = inherited("LD_LIBRARY_PATH");
  try {
    const gpu::Toolkit toolkit = gpu::Toolkit::find();
    folders = joined(folders, joined(toolkit.libraryFolder(), toolkit.root / "extras/CUPTI/lib64"));
  } catch (const Error &error) {
    log("{}", error.what()); // A program that is already built may find its libraries without a toolkit.
  }
  return folders;
}

Environment emulatorEnvironment() {
  const fs::path folder = installPrefix() / "lib/hone/emulator";
  if (!fs::exists(folder / "libcudart.so.13"))
    fail("the emulator is missing from {}; build or install all of Hone", folder.string());
  if (folder.native().find_first_of(":;") != std::string::npos)
    fail("the loader cannot search {}; move Hone to a path without ':' or ';'", folder.string());
  // An RPATH is searched before LD_LIBRARY_PATH, but a library that is already loaded wins over both. The
  // first of these leads a static runtime to the second.
  const std::string preloaded = joined("libhone_redirect.so:libhone_preload.so",
                                       HONE_EMULATES_CUBLAS ? "libhone_cublas.so:libhone_cublasLt.so" : "");
  return {{"LD_LIBRARY_PATH", joined(folder, libraryPath())},
          {"LD_PRELOAD", joined(inherited("LD_PRELOAD"), preloaded)},
          // GCC's address sanitizer refuses to come after them, though none replaces malloc.
          {"ASAN_OPTIONS", joined("verify_asan_link_order=0", inherited("ASAN_OPTIONS"))}};
}

/// Where a program keeps its strings. Most of a large one is device code, which need not be read.
struct ProgramStrings {
  explicit ProgramStrings(std::string_view program) {
    try {
      const gpu::ElfFile file(program);
      hasSymbolTable = file.hasSectionOfType(SHT_SYMTAB);
      for (const auto &[name, section] : file.sectionsByName())
        if (name == ".dynstr" || name == ".rodata")
          parts.push_back(file.contents(section));
    } catch (const Error &error) {
      log("{}", error.what()); // The loader needs no sections.
    }
    if (parts.empty())
      parts = {program};
  }

  std::vector<std::string_view> parts;
  bool hasSymbolTable = false;
};

} // namespace

Device chooseDevice(std::string_view name) {
  if (name == "emulator")
    return Device::Emulator;
  if (name != "auto" && name != "gpu")
    fail("unknown device '{}'; use --device=auto, gpu or emulator", name);
  const bool found = !gpu::installedComputeCapabilities().empty();
  if (name == "auto")
    printNote(found ? "running on the GPU" : "no GPU found, running on the emulator");
  else if (!found)
    fail("no NVIDIA GPU with a working driver was found; use --device=emulator");
  return found ? Device::Gpu : Device::Emulator;
}

void checkEmulable(const fs::path &program) {
  // Strings survive stripping: the name of a needed library, and the runtime's own error messages.
  const MappedFile file(program);
  if (!file.contents().starts_with(ELFMAG))
    return;
  const ProgramStrings strings(file.contents());
  const auto holds = [&](std::string_view text) {
    return std::ranges::any_of(strings.parts,
                               [&](std::string_view part) { return part.find(text) != part.npos; });
  };
  if (holds("libcudart.so.13"))
    return;
  if (!strings.hasSymbolTable && holds("CUDA driver version is insufficient for CUDA runtime version"))
    fail("{} holds a static CUDA runtime, which the emulator cannot find in a stripped program; link it with "
         "-cudart shared",
         program.string());
  if (holds("libcudart.so.1") && holds("__cudaRegisterFatBinary"))
    fail("{} needs an older CUDA runtime than the emulator's; rebuild it with CUDA 13", program.string());
}

Environment environmentFor(Device device, const fs::path &report) {
  Environment environment =
      device == Device::Gpu ? Environment{{"LD_LIBRARY_PATH", libraryPath()}} : emulatorEnvironment();
  if (!report.empty())
    environment["HONE_REPORT"] = report;
  if (!report.empty() && device == Device::Gpu)
    environment["CUDA_INJECTION64_PATH"] = installPrefix() / "lib/hone/libhone_profiler.so";
  return environment;
}

} // namespace hone::measure
