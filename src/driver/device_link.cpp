#include "driver/device_link.h"

#include "driver/device_tools.h"
#include "driver/external_uses.h"
#include "driver/link_stub.h"
#include "driver/object_files.h"
#include "driver/whole_program.h"
#include "support/environment.h"
#include "support/error.h"

namespace hone::driver {
namespace {

std::set<ArchitectureName> realArchitectures(const Build &build) {
  std::set<ArchitectureName> architectures;
  for (const CodeTarget &target : build.targets)
    architectures.insert(target.machineCode.begin(), target.machineCode.end());
  if (architectures.empty()) // nvlink assembles the objects' PTX.
    architectures.insert(build.targets.back().virtualArchitecture);
  return architectures;
}

/// The objects of `nvcc -dlto` hold NVIDIA's IR, for which nvlink needs a library that not all toolkits have.
bool canLinkNvccIr(const Build &build, const Arguments &files) {
  bool foreign = false;
  forEachObject(files, [&](const auto &object) {
    foreign = foreign || (holdsRelocatableCode(object) && sectionOf(object, protocol::linkSection).empty());
  });
  return foreign && std::filesystem::exists(build.toolkit.root / "nvvm/lib64/libnvvm.so");
}

struct NvlinkResult {
  std::vector<gpu::FatbinImage> images;
  /// A file of C macros, one for each object that nvlink has taken.
  std::string registrations;
  std::string messages;
};

NvlinkResult runNvlink(Build &build, const Arguments &files, bool partial) {
  const Options &options = build.options;
  NvlinkResult result{.registrations = build.temporary("registrations.c")};
  const bool linksNvccIr = options.device.linkTimeOptimization && canLinkNvccIr(build, files);
  for (const ArchitectureName &architecture : realArchitectures(build)) {
    const std::string cubin = build.temporary("linked.cubin");
    Arguments command = {build.toolkit.tool("nvlink"),
                         "-m64",
                         "--arch=sm_" + architecture.name(),
                         "-cpu-arch=X86_64",
                         partial ? "-r" : "--register-link-binaries=" + result.registrations,
                         "-o",
                         cubin};
    if (!options.device.optimize)
      command.emplace_back("-g");
    if (linksNvccIr)
      append(command, {"-dlto", "-nvvmpath=" + (build.toolkit.root / "nvvm").string()});
    append(command, options.nvlinkFlags);
    for (const std::string &file : files)
      command.push_back(build.withPlainName(file));
    if (options.cudadevrt && !partial)
      command.push_back(build.withPlainName(build.toolkit.libraryFolder() / "libcudadevrt.a"));
    result.messages += build.runQuietly(
        command, [&](const std::string &messages) { return locateUndefinedSymbols(messages, files); });
    result.images.push_back({gpu::FatbinImage::Kind::Cubin, architecture.name(), build.read(cubin)});
  }
  return result;
}

std::set<std::string> moduleIdsIn(llvm::StringRef registrations) {
  std::set<std::string> ids;
  while (!(registrations = registrations.split("DEFINE_REGISTER_FUNC(").second).empty())
    ids.emplace(registrations.split(')').first);
  return ids;
}

std::string onlyImage(std::vector<gpu::FatbinImage> images, gpu::FatbinImage::Kind kind) {
  std::erase_if(images, [&](const gpu::FatbinImage &image) { return image.kind != kind; });
  if (images.empty())
    fail("-dlink -ptx needs -dlto, and objects that honecc has made with the same options");
  if (images.size() > 1)
    fail("-dlink with -cubin or -ptx writes code for one architecture; give one -arch=sm_NN");
  return std::move(images.front().contents);
}

} // namespace

bool needsDeviceLink(const Build &build, const Arguments &objects) {
  bool needed = build.options.device.relocatable;
  forEachObject(staticInputs(build, objects),
                [&](const auto &object) { needed = needed || holdsRelocatableCode(object); });
  return needed;
}

std::string linkDeviceCode(Build &build, const Arguments &objects, Goal product) {
  const Options &options = build.options;
  const Arguments files = staticInputs(build, objects);
  // Even if its code is not used, nvlink chooses the members of archives and reports what is wrong.
  NvlinkResult linked = runNvlink(build, files, /*partial=*/false);
  std::set<std::string> moduleIds = moduleIdsIn(build.read(linked.registrations));
  for (const Input &input : options.inputs)
    if (isDeviceCode(input.language))
      moduleIds.insert(input.path);
  WholeProgram program = optimizeAcrossFiles(build, files, moduleIds, realArchitectures(build));

  Arguments flags = std::move(program.fatbinFlags);
  if (program.images.empty()) {
    fmt::print(stderr, "{}", linked.messages);
    program.images = std::move(linked.images);
    // On a GPU that it has no code for, the driver then links the objects' PTX.
    flags.emplace_back("-link");
    if (options.relocatablePtx)
      for (const std::string &file : files)
        flags.push_back("--image2=kind=reloc,file=" + build.withPlainName(file));
  }
  if (product == Goal::Fatbin)
    return runFatbinary(build, program.images, flags);
  if (product != Goal::Object)
    return options.dryRun
               ? ""
               : onlyImage(std::move(program.images), product == Goal::Ptx ? gpu::FatbinImage::Kind::Ptx
                                                                           : gpu::FatbinImage::Kind::Cubin);
  return compileLinkStub(
      build, "link.stub", program.images, flags,
      fmt::format("REGISTERLINKBINARYFILE=\"{}\"", linked.registrations),
      [&](llvm::Module &host) { host::registerLinkedKernels(host, program.kernels, installPrefix()); });
}

std::string joinRelocatableCode(Build &build, const Arguments &objects) {
  const NvlinkResult linked = runNvlink(build, staticInputs(build, objects), /*partial=*/true);
  fmt::print(stderr, "{}", linked.messages);
  return compileRelocatableStub(build, linked.images, build.options.inputs.front().path + ".joined");
}

std::string hostLinkerScript(Build &build) {
  const Options &options = build.options;
  const std::string script = build.temporary("script.lds");
  Arguments command = {build.toolkit.tool("nvlink"),
                       "-m64",
                       "--host-ccbin",
                       "g++",
                       "-o",
                       script,
                       options.augmentLinkerScript ? "--gen-host-linker-script=lcs-aug"
                                                   : "--gen-host-linker-script=lcs-abs"};
  if (options.shared)
    command.emplace_back("--shared");
  build.run(command);
  return build.read(script);
}

} // namespace hone::driver
