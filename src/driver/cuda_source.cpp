#include "driver/cuda_source.h"

#include "dialect/lowering.h"
#include "driver/clang_arguments.h"
#include "driver/frontend.h"
#include "driver/make_rule.h"
#include "gpu/assembler.h"
#include "passes/route_launches.h"
#include "support/environment.h"
#include "support/error.h"

namespace hone::driver {
namespace {

class CudaSource {
public:
  CudaSource(const Build &build, const std::string &path)
      : build_(build), options_(build.options), path_(path), stem_(std::filesystem::path(path).stem()),
        frontend_(options_) {}

  std::string preprocessed() {
    return preprocess(deviceArguments(build_, path_, build_.targets.back().virtualArchitecture));
  }

  void readHeaders() {
    for (const Target &target : build_.targets)
      preprocess(deviceArguments(build_, path_, target.virtualArchitecture));
    preprocess(hostArguments(build_, path_));
  }

  std::string makeRule(const std::string &target) const {
    return formatMakeRule(target, frontend_.filesRead(), options_.dependencies.phonyTargets);
  }

  std::string ptx() { return compileDeviceSide(onlyTarget("-ptx").virtualArchitecture); }

  std::string cubin() {
    const Target &target = onlyTarget("-cubin");
    if (target.machineCode.size() != 1)
      fail("-cubin needs exactly one real architecture; give one -arch=sm_NN");
    return assembleFor(*target.machineCode.begin(), compileDeviceSide(target.virtualArchitecture));
  }

  std::string fatbin() {
    std::vector<FatbinImage> images;
    for (const Target &target : build_.targets) {
      const std::string ptx = compileDeviceSide(target.virtualArchitecture);
      for (const Architecture &real : target.machineCode)
        images.push_back({FatbinImage::Kind::Cubin, real.name(), assembleFor(real, ptx)});
      // The emulator needs PTX, which reveals less than the bitcode that is embedded anyway.
      if (target.ptx || options_.device.specialize)
        images.push_back({FatbinImage::Kind::Ptx, target.virtualArchitecture.name(), ptx});
    }
    Arguments flags = options_.fatbinFlags;
    if (options_.device.relocatable)
      append(flags, {"--device-c", "--ident=" + path_, "--cmdline=--compile-only"});
    if (!options_.device.optimize)
      flags.emplace_back("-g");
    if (!build_.announce({build_.toolkit.tool("fatbinary")}, flags))
      return {};
    return kept(".fatbin", packFatbin(build_.toolkit, images, flags));
  }

  std::string object() {
    const MemoryFile deviceCode(fatbin());
    Arguments arguments = hostArguments(build_, path_);
    append(arguments, {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", deviceCode.path()});
    if (!build_.announce({"(in-process)"}, arguments))
      return {};
    return frontend_.compile(arguments, [&](llvm::Module &host) {
      dialect::lowerHost(
          host, {.perThreadStream = options_.perThreadStream, .unitIdentity = unitIdentity(build_, path_)});
      routeLaunches(host, images_, installPrefix());
    });
  }

private:
  std::string kept(const std::string &suffix, std::string contents) const {
    build_.keep(stem_ + suffix, contents);
    return contents;
  }

  const Target &onlyTarget(std::string_view option) const {
    // -arch=sm_90a alone also brings the target compute_90.
    if (build_.targets.size() > 1 &&
        (!options_.architectures.specifications.empty() || !options_.architectures.arch.starts_with("sm_")))
      fail("{} writes code for one architecture; give one -arch or -gencode", option);
    return build_.targets.back();
  }

  std::string preprocess(const Arguments &arguments) {
    return build_.announce({"(in-process)", "-E"}, arguments) ? frontend_.preprocess(arguments) : "";
  }

  std::string compileDeviceSide(const Architecture &architecture) {
    const Arguments arguments = deviceArguments(build_, path_, architecture);
    // CMake reads the default architecture from these words.
    if (!build_.announce({"(in-process)", "-arch", "compute_" + architecture.name()}, arguments))
      return {};
    DeviceOptions device = options_.device;
    device.arch = architecture.name();
    DeviceCode code;
    frontend_.generate(arguments, [&](llvm::Module &module) {
      dialect::lowerDevice(
          module, {.fastMath = device.fastMath, .restrictKernelPointers = options_.restrictKernelPointers});
      code = compileDevice(module, device, build_.toolkit.libdevice());
    });
    if (!code.image.bitcode.empty())
      images_.push_back(std::move(code.image));
    return kept(fmt::format(".compute_{}.ptx", device.arch), std::move(code.ptx));
  }

  std::string assembleFor(const Architecture &real, const std::string &ptx) const {
    const std::string arch = "sm_" + real.name();
    Arguments flags = options_.device.ptxasOptions;
    if (options_.device.relocatable)
      flags.emplace_back("--compile-only");
    if (!build_.announce({build_.toolkit.tool("ptxas"), "-arch=" + arch}, flags))
      return {};
    Assembly assembly = assemble(build_.toolkit, ptx, arch, flags);
    fmt::print(stderr, "{}", assembly.messages);
    return kept(fmt::format(".{}.cubin", arch), std::move(assembly.cubin));
  }

  const Build &build_;
  const Options &options_;
  std::string path_, stem_;
  Frontend frontend_;
  std::vector<SpecializationImage> images_;
};

std::string produce(CudaSource &source, const Compilation &compilation) {
  switch (compilation.goal) {
  case Goal::Dependencies:
    source.readHeaders();
    return source.makeRule(compilation.ruleTarget);
  case Goal::Preprocessed:
    return source.preprocessed();
  case Goal::Ptx:
    return source.ptx();
  case Goal::Cubin:
    return source.cubin();
  case Goal::Fatbin:
    return source.fatbin();
  default:
    return source.object();
  }
}

} // namespace

void compileCudaSource(const Build &build, const Compilation &compilation) {
  CudaSource source(build, compilation.input.path);
  build.write(compilation.output, produce(source, compilation));
  if (!compilation.ruleFile.empty())
    build.write(compilation.ruleFile, source.makeRule(compilation.ruleTarget));
}

} // namespace hone::driver
