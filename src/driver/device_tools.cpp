#include "driver/device_tools.h"

#include "gpu/kernel_origins.h"
#include "gpu/large_blocks.h"
#include "gpu/register_fitting.h"
#include "support/error.h"
#include "support/log.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace hone::driver {

namespace {

gpu::Assembly runPtxasOn(const Build &build, const std::string &arch, const std::string &ptx,
                         const Arguments &flags, bool fitRegisters) {
  if (!build.announce({build.toolkit.tool("ptxas"), "-arch=" + arch}, flags))
    return {};
  gpu::Assembly assembly =
      (fitRegisters ? gpu::assembleToFit : gpu::assemble)(build.toolkit, ptx, arch, flags);
  fmt::print(stderr, "{}", assembly.messages);
  return assembly;
}

Arguments ptxasFlagsFor(const protocol::DeviceOptions &device) {
  Arguments flags = device.ptxasOptions;
  if (device.relocatable)
    flags.emplace_back("--compile-only");
  return flags;
}

} // namespace

std::string runPtxas(const Build &build, const ArchitectureName &real, const std::string &ptx,
                     bool fitRegisters) {
  return runPtxasOn(build, "sm_" + real.name(), ptx, ptxasFlagsFor(build.options.device), fitRegisters).cubin;
}

std::vector<gpu::FatbinImage> assembleForProgram(const Build &build, const protocol::DeviceOptions &device,
                                                 const std::string &ptx,
                                                 const std::set<ArchitectureName> &reals, bool embedsPtx) {
  const Arguments flags = ptxasFlagsFor(device);
  std::vector<gpu::FatbinImage> images;
  gpu::ResourcesByFunction most;
  bool twinsAssemble = true;
  for (const ArchitectureName &real : reals) {
    const std::string arch = "sm_" + real.name();
    gpu::Assembly assembly =
        runPtxasOn(build, arch, ptx, flags, !device.relocatable && device.fitsRegisters());
    if (!assembly.cubin.empty()) {
      const gpu::ResourcesByFunction resources = gpu::readCubinResources(assembly.cubin);
      for (const auto &[kernel, own] : resources)
        most[kernel].registers = std::max(most[kernel].registers, own.registers);
      if (const std::string twinned = gpu::withTwins(ptx, resources, device.relocatable); twinned != ptx)
        try {
          Arguments quiet = flags;
          std::erase(quiet, "--warning-as-error");
          assembly = gpu::assemble(build.toolkit, gpu::withCaps(twinned, assembly.caps), arch, quiet);
        } catch (const Error &error) {
          // Twins are optional, so a refusal that withTwins has not foreseen must not stop the build.
          log("no twins for large blocks: {}", error.what());
          twinsAssemble = false;
        }
    }
    images.push_back({gpu::FatbinImage::Kind::Cubin, real.name(), std::move(assembly.cubin)});
  }
  if (embedsPtx)
    images.push_back(
        {gpu::FatbinImage::Kind::Ptx, device.arch,
         twinsAssemble ? gpu::withTwinsForAnyDevice(ptx, most, device.relocatable, flags) : ptx});
  return images;
}

std::string driverOptionsFlag(const protocol::DeviceOptions &device) {
  return fmt::format("--cmdline={}", fmt::join(ptxasFlagsFor(device), " "));
}

std::string runFatbinary(const Build &build, std::span<const gpu::FatbinImage> images, Arguments flags) {
  append(flags, build.options.fatbinFlags);
  return build.announce({build.toolkit.tool("fatbinary")}, flags)
             ? gpu::packFatbin(build.toolkit, images, flags)
             : "";
}

Arguments fatbinFlagsFor(const Options &options, const std::string &source) {
  Arguments flags;
  if (options.device.relocatable || !options.device.ptxasOptions.empty())
    flags.push_back(driverOptionsFlag(options.device));
  if (options.device.relocatable)
    flags.emplace_back("--device-c");
  // fatbinary would take a comma for the start of another name.
  std::string name = std::filesystem::path(source).filename();
  std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '.'; }, '_');
  // PTX or a cubin that is only packed here is another compiler's work.
  if (llvm::none_of(options.inputs,
                    [&](const Input &input) { return input.path == source && isDeviceCode(input.language); }))
    name.insert(0, fmt::format("{}{}_", gpu::honeIdentifier, HONE_VERSION));
  flags.push_back("--ident=" + name);
  if (!options.device.optimize)
    flags.emplace_back("-g");
  return flags;
}

} // namespace hone::driver
