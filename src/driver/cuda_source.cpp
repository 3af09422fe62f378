#include "driver/cuda_source.h"

#include "compiler/analysis/recursion.h"
#include "compiler/host/bridge_openmp.h"
#include "compiler/host/kernel_stubs.h"
#include "compiler/host/route_launches.h"
#include "dialect/lowering.h"
#include "dialect/marks.h"
#include "driver/clang_arguments.h"
#include "driver/compiler_caches.h"
#include "driver/coverage.h"
#include "driver/device_tools.h"
#include "driver/frontend.h"
#include "driver/make_rule.h"
#include "driver/object_files.h"
#include "driver/source_lines.h"
#include "support/environment.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

namespace hone::driver {
namespace {

class CudaSource {
  /// Hands a target's PTX to `assemble`. If ptxas refuses it, PTX with line numbers shows where the fault is.
  template <class Step> auto assembling(const CodeTarget &target, const Step &assemble) {
    std::string ptx = compileDeviceSide(target);
    try {
      return assemble(ptx);
    } catch (const Error &) {
      ptx = compileDeviceSide(target, {"-gline-directives-only"});
      try {
        assemble(ptx);
      } catch (const Error &error) {
        if (const std::string errors = locatePtxasErrors(error.what(), ptx); !errors.empty()) {
          fmt::print(stderr, "{}", errors);
          throw StepFailed();
        }
      }
      throw;
    }
  }

public:
  CudaSource(const Build &build, const std::string &path, const std::string &output)
      : build_(build), options_(build.options), path_(path), stem_(std::filesystem::path(path).stem()),
        output_(output), frontend_(options_, hostArguments(build, path)) {}

  std::string preprocessed() {
    if (isRunByCompilerCache())
      return preprocessAllSides();
    return preprocess(deviceArguments(build_, path_, build_.targets.back().virtualArchitecture));
  }

  std::string preprocessAllSides() {
    std::string text;
    for (const CodeTarget &target : build_.targets)
      text += preprocess(deviceArguments(build_, path_, target.virtualArchitecture));
    return text + preprocess(hostArguments(build_, path_));
  }

  std::string makeRule(const std::string &target) const {
    return formatMakeRule(target, frontend_.filesRead(), options_.dependencies.phonyTargets);
  }

  std::string ptx() { return compileDeviceSide(onlyTarget("-ptx")); }

  std::string cubin() {
    const CodeTarget &target = onlyTarget("-cubin");
    if (target.machineCode.size() != 1)
      fail("-cubin needs exactly one real architecture; give one -arch=sm_NN");
    return assembling(target,
                      [&](const std::string &ptx) { return assembleFor(*target.machineCode.begin(), ptx); });
  }

  std::string fatbin() {
    std::vector<gpu::FatbinImage> images;
    for (const CodeTarget &target : build_.targets) {
      protocol::DeviceOptions device = options_.device;
      device.arch = target.virtualArchitecture.name();
      const auto assemble = [&](const std::string &ptx) {
        return assembleForProgram(build_, device, ptx, target.machineCode, embedsPtx(target));
      };
      for (gpu::FatbinImage &image : assembling(target, assemble)) {
        if (image.kind == gpu::FatbinImage::Kind::Cubin)
          build_.keep(fmt::format("{}.sm_{}.cubin", stem_, image.arch), image.contents);
        images.push_back(std::move(image));
      }
    }
    return kept(".fatbin", runFatbinary(build_, images, fatbinFlagsFor(options_, path_)));
  }

  std::string object() { return compileHostSide(Frontend::Output::Object, {}); }

  /// Only Clang can read the host code, so it is left as assembly in a statement that any compiler takes.
  std::string hostSource() {
    const std::string assembly = compileHostSide(Frontend::Output::Assembly, {"-fno-integrated-as", "-g0"});
    std::string text = "__asm__(\n";
    llvm::raw_string_ostream stream(text);
    for (const llvm::StringRef line : llvm::split(assembly, '\n'))
      (stream << '"').write_escaped(line) << "\\n\"\n";
    return text + "\".text\");\n";
  }

private:
  std::string compileHostSide(Frontend::Output output, const Arguments &flags) {
    wantsImages_ = true;
    images_.clear();
    const MemoryFile deviceCode(fatbin());
    Arguments arguments = hostArguments(build_, path_);
    append(arguments, {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", deviceCode.path()});
    append(arguments, flags);
    const Coverage coverage(build_, path_, output_);
    append(arguments, coverage.clangFlags());
    if (!build_.announce({"(in-process)"}, arguments))
      return {};
    const auto prepare = [&](llvm::Module &host) {
      dialect::lowerHost(
          host, {.perThreadStream = options_.perThreadStream, .unitIdentity = unitIdentity(build_, path_)});
      host::exportKernelStubs(host,
                              {.localTemplates = options_.localTemplateStubs && !options_.device.relocatable,
                               .hidden = options_.hiddenDeviceEntities});
      coverage.addRuntime(host);
      host::bridgeOpenMp(host, installPrefix());
      host::routeLaunches(host, images_, recurses_, installPrefix());
    };
    std::string code = frontend_.compile(arguments, prepare, output);
    coverage.finishNotes();
    return code;
  }

  /// The emulator needs PTX, which reveals less than the bitcode that is embedded anyway.
  bool embedsPtx(const CodeTarget &target) const { return target.ptx || options_.device.specialize; }

  std::string kept(const std::string &suffix, std::string contents) const {
    build_.keep(stem_ + suffix, contents);
    return contents;
  }

  const CodeTarget &onlyTarget(std::string_view option) const {
    // -arch=sm_90a alone also brings the target compute_90.
    if (build_.targets.size() > 1 &&
        (!options_.architectures.specifications.empty() || !options_.architectures.arch.starts_with("sm_")))
      fail("{} writes code for one architecture; give one -arch or -gencode", option);
    return build_.targets.back();
  }

  std::string preprocess(const Arguments &arguments) {
    return build_.announce({"(in-process)", "-E"}, arguments) ? frontend_.preprocess(arguments) : "";
  }

  std::string compileDeviceSide(const CodeTarget &target, const Arguments &flags = {}) {
    const ArchitectureName &architecture = target.virtualArchitecture;
    Arguments arguments = deviceArguments(build_, path_, architecture);
    append(arguments, flags);
    const std::string suffix = fmt::format(".compute_{}.ptx", architecture.name());
    // CMake reads the default architecture from these words.
    if (!build_.announce({"(in-process)", "-arch", "compute_" + architecture.name()}, arguments))
      return kept(suffix, {});
    protocol::DeviceOptions device = options_.device;
    device.arch = architecture.name();
    for (const ArchitectureName &real : target.machineCode)
      device.machineCode.push_back(real.capability);
    device.unitIdentity = unitIdentity(build_, path_);
    device.virtualCalls.isOnlyModule = linksOneModule(build_);
    device.specialize &= wantsImages_;
    device.linkTimeOptimization &= wantsImages_;
    pipeline::DeviceCode code;
    generateDevice(arguments, [&](llvm::Module &module) {
      dialect::lowerDevice(
          module, {.fastMath = device.fastMath, .restrictKernelPointers = options_.restrictKernelPointers});
      if (!module.getContext().getDiagHandlerPtr()->HasErrors)
        code = pipeline::compileDevice(module, device, build_.libdevice(), build_.toolkit.root);
      recurses_ |= analysis::hasRecursion(module);
    });
    build_.noteExplanation(code);
    if (std::optional<protocol::LinkUnit> &unit = code.image.forLink) {
      unit->ptx = embedsPtx(target);
      for (const ArchitectureName &real : target.machineCode)
        unit->machineCode.push_back(real.name());
    }
    if (!code.image.bitcode.empty())
      images_.push_back(std::move(code.image));
    return kept(suffix, std::move(code.ptx));
  }

  void generateDevice(const Arguments &arguments, const Frontend::ModuleStep &consume) {
    if (!usesTextures_) {
      Arguments quick = arguments;
      quick.push_back("-D" + dialect::marks::withoutTextures.str());
      frontend_.generate(quick, [&](llvm::Module &module) {
        usesTextures_ = module.getFunction(dialect::marks::texture) != nullptr;
        if (!usesTextures_)
          consume(module);
      });
    }
    if (usesTextures_)
      frontend_.generate(arguments, consume);
  }

  std::string assembleFor(const ArchitectureName &real, const std::string &ptx) const {
    const protocol::DeviceOptions &device = options_.device;
    return kept(fmt::format(".sm_{}.cubin", real.name()),
                runPtxas(build_, real, ptx, !device.relocatable && device.fitsRegisters()));
  }

  const Build &build_;
  const Options &options_;
  std::string path_, stem_, output_;
  Frontend frontend_;
  /// Only an object has a place for them.
  bool wantsImages_ = false;
  std::vector<summary::SpecializationImage> images_;
  bool recurses_ = false, usesTextures_ = false;
};

std::string produce(CudaSource &source, const Compilation &compilation) {
  switch (compilation.goal) {
  case Goal::Dependencies:
    source.preprocessAllSides();
    return source.makeRule(compilation.ruleTarget);
  case Goal::Preprocessed:
    return source.preprocessed();
  case Goal::Ptx:
    return source.ptx();
  case Goal::Cubin:
    return source.cubin();
  case Goal::Fatbin:
    return source.fatbin();
  case Goal::HostSource:
    return source.hostSource();
  default:
    return source.object();
  }
}

std::string produceUntilSidesAgree(const Build &build, CudaSource &source, const Compilation &compilation) {
  const size_t explained = build.explanations.size();
  while (true) {
    try {
      return produce(source, compilation);
    } catch (const SidesOutdated &) {
      build.explanations.resize(explained);
    }
  }
}

} // namespace

void compileCudaSource(const Build &build, const Compilation &compilation) {
  CudaSource source(build, compilation.input.path, compilation.output);
  build.write(compilation.output, produceUntilSidesAgree(build, source, compilation));
  if (!compilation.ruleFile.empty())
    build.write(compilation.ruleFile, source.makeRule(compilation.ruleTarget));
}

} // namespace hone::driver
