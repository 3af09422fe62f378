#include "driver/device_link.h"

#include "driver/host_tools.h"
#include "gpu/assembler.h"

#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

bool holdsRelocatableCode(const std::string &path) {
  // Each such object calls a function of this name, which an archive's index lists too if it is defined.
  const auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  return file && (*file)->getBuffer().contains("__cudaRegisterLinkedBinary");
}

Arguments staticLibraries(const Build &build) {
  Arguments flags = build.options.libraries, found;
  append(flags, build.toolkitLibraryFlags());
  for (const std::string &library : flags) {
    if (!library.starts_with("-l") || library == "-lcudadevrt")
      continue;
    for (const std::string &folder : flags) {
      const std::string stem = fmt::format("{}/lib{}", folder.substr(2), library.substr(2));
      if (!folder.starts_with("-L"))
        continue;
      if (fs::exists(stem + ".so"))
        break;
      if (fs::exists(stem + ".a")) {
        found.push_back(stem + ".a");
        break;
      }
    }
  }
  return found;
}

std::set<Architecture> realArchitectures(const Build &build) {
  std::set<Architecture> architectures;
  for (const Target &target : build.targets)
    architectures.insert(target.machineCode.begin(), target.machineCode.end());
  if (architectures.empty()) // nvlink assembles the objects' PTX.
    architectures.insert(build.targets.back().virtualArchitecture);
  return architectures;
}

std::string runNvlink(Build &build, const Architecture &architecture, const Arguments &objects,
                      const std::string &registrations) {
  const Options &options = build.options;
  const std::string cubin = build.temporary("linked.cubin");
  Arguments command = {build.toolkit.tool("nvlink"),
                       "-m64",
                       "--arch=sm_" + architecture.name(),
                       "-cpu-arch=X86_64",
                       "--register-link-binaries=" + registrations,
                       "-o",
                       cubin};
  if (!options.device.optimize)
    command.emplace_back("-g");
  append(command, options.nvlinkFlags);
  for (const std::string &object : objects)
    if (!object.ends_with(".so") && object.find(".so.") == std::string::npos)
      command.push_back(object);
  append(command, staticLibraries(build));
  if (options.cudadevrt)
    command.push_back(build.toolkit.libraryFolder() / "libcudadevrt.a");
  build.run(command);
  return options.dryRun ? "" : readFile(cubin);
}

} // namespace

bool needsDeviceLink(const Build &build, const Arguments &objects) {
  return build.options.device.relocatable || std::ranges::any_of(objects, holdsRelocatableCode) ||
         std::ranges::any_of(staticLibraries(build), holdsRelocatableCode);
}

void linkDeviceCode(Build &build, const Arguments &objects, const std::string &output) {
  const std::string registrations = build.temporary("registrations.c");
  std::vector<FatbinImage> images;
  for (const Architecture &architecture : realArchitectures(build))
    images.push_back({FatbinImage::Kind::Cubin, architecture.name(),
                      runNvlink(build, architecture, objects, registrations)});

  const std::string fatbin = build.temporary("fatbin.c");
  Arguments flags = {"-link", "--embedded-fatbin=" + fatbin};
  append(flags, build.options.fatbinFlags);
  if (build.announce({build.toolkit.tool("fatbinary")}, flags))
    packFatbin(build.toolkit, images, flags);

  Arguments command = {hostCompiler(build.options, Language::Cxx), "-c", "-x", "c++", "-fPIC"};
  append(command, build.options.hostFlags);
  append(command,
         {"-w", "-isystem", build.toolkit.includeFolder(), fmt::format("-DFATBINFILE=\"{}\"", fatbin),
          fmt::format("-DREGISTERLINKBINARYFILE=\"{}\"", registrations), "-D__NV_EXTRA_INITIALIZATION=",
          "-D__NV_EXTRA_FINALIZATION=", "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
          build.toolkit.tool("crt/link.stub"), "-o", output});
  build.run(command);
}

} // namespace hone::driver
