#include "passes/device_pipeline.h"

#include "passes/module_state.h"
#include "passes/parameter_fields.h"
#include "passes/pipelines.h"
#include "passes/summarize_kernel.h"
#include "support/error.h"
#include "variant/messages.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace hone {
namespace {

void linkLibdevice(Module &module, const std::filesystem::path &path) {
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> library = getLazyIRFileModule(path.string(), diagnostic, module.getContext());
  if (!library)
    fail("cannot load {}: {}", path.string(), diagnostic.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto hideLinked = [](Module &linked, const StringSet<> &names) {
    internalizeModule(linked, [&](const GlobalValue &value) { return !names.contains(value.getName()); });
  };
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded, hideLinked))
    fail("cannot link {}", path.string());
}

/// libdevice asks how to take square roots. LLVM answers its other questions, but this one only through an
/// option of the whole process.
void answerSqrtQueries(Module &module, bool precise) {
  if (Function *reflect = module.getFunction("__nvvm_reflect"))
    for (User *user : make_early_inc_range(reflect->users()))
      if (auto *query = dyn_cast<CallInst>(user))
        if (StringRef name; getConstantStringInfo(query->getArgOperand(0)->stripPointerCasts(), name) &&
                            name == "__CUDA_PREC_SQRT") {
          query->replaceAllUsesWith(ConstantInt::get(query->getType(), precise));
          query->eraseFromParent();
        }
}

void applyNumerics(Module &module, const DeviceOptions &options) {
  module.setModuleFlag(Module::Override, "nvvm-reflect-ftz", options.flushToZero);
  answerSqrtQueries(module, options.preciseSqrt);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("denormal-fp-math-f32",
                       options.flushToZero ? "preserve-sign,preserve-sign" : "ieee,ieee");
    if (!options.preciseDivision)
      function.addFnAttr("hone-division", options.fastMath ? "approx" : "full");
    if (!options.preciseSqrt)
      function.addFnAttr("hone-sqrt", "approx");
  }
}

/// In a whole program only kernels and variables can be named from outside.
void hideDeviceFunctions(Module &module) {
  internalizeModule(module, [](const GlobalValue &value) {
    const auto *function = dyn_cast<Function>(&value);
    return !function || isKernel(*function);
  });
}

SpecializationImage makeImage(Module &module, const DeviceOptions &options,
                              const std::filesystem::path &toolkit) {
  SmallVector<char, 0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  SmallVector<uint8_t, 0> compressed;
  compression::zstd::compress(arrayRefFromStringRef(stream.str()), compressed);

  SpecializationImage image{.bitcode =
                                encode(ModuleImage{options, toStringRef(compressed).str(), bitcode.size()})};
  const std::string digest = digestOf(image.bitcode);
  for (Function &function : module)
    if (isKernel(function)) {
      KernelSummary summary = summarizeKernel(function, options.relocatable);
      summary.arch = std::stoul(options.arch);
      summary.imageDigest = digest;
      summary.toolkitRoot = toolkit;
      image.summaries[summary.name] = encode(summary);
    }
  return image;
}

} // namespace

DeviceCode compileDevice(Module &module, const DeviceOptions &options,
                         const std::filesystem::path &libdevice) {
  const Target target(options.arch, options.optimize);
  linkLibdevice(module, libdevice);
  applyNumerics(module, options);
  if (!options.relocatable)
    hideDeviceFunctions(module);

  DeviceCode code;
  if (options.optimize) {
    target.run(module, definingSteps(options), options.disabledPasses);
    nameVariablesForPtx(module);
    if (options.specialize)
      code.image = makeImage(module, options, libdevice.parent_path().parent_path().parent_path());
    target.run(module, optimizingSteps(false), options.disabledPasses);
  } else {
    target.run(module, debugSteps(), {});
  }
  code.ptx = target.emitPtx(module);
  return code;
}

std::vector<std::string> optionalPassNames() {
  std::vector<std::string> names;
  for (const Step &step : optimizingSteps(true))
    if (!step.name.empty() && !is_contained(names, step.name))
      names.emplace_back(step.name);
  return names;
}

} // namespace hone
