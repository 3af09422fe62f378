#include "passes/device_pipeline.h"

#include "passes/module_image.h"
#include "passes/module_state.h"
#include "passes/pipelines.h"
#include "support/error.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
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

} // namespace

DeviceCode compileDevice(Module &module, const DeviceOptions &options, const std::filesystem::path &libdevice,
                         const std::filesystem::path &toolkit) {
  const Target target(options.arch, options.optimize);
  linkLibdevice(module, libdevice);
  applyNumerics(module, options);
  if (!options.relocatable && !options.keepFunctions)
    hideDeviceFunctions(module);
  if (!options.optimize) {
    target.run(module, debugSteps(), {});
    return {.ptx = target.emitPtx(module)};
  }
  if (options.relocatable)
    hideInlineFunctions(module);
  target.run(module, definingSteps(options), options.disabledPasses);
  return finishDevice(module, target, options, toolkit);
}

DeviceCode finishDevice(Module &module, const Target &target, const DeviceOptions &options,
                        const std::filesystem::path &toolkit) {
  DeviceCode code;
  nameVariablesForPtx(module);
  if (options.specialize || (options.relocatable && options.linkTimeOptimization)) {
    if (options.relocatable)
      exportStaticVariables(module, options.unitIdentity);
    code.image = makeImage(module, options, toolkit);
  }
  target.run(module, optimizingSteps(false), options.disabledPasses);
  code.ptx = target.emitPtx(module);
  return code;
}

std::vector<std::string> optionalPassNames() {
  std::vector<std::string> names;
  for (const Step &step : optimizingSteps(true))
    if (!step.name.empty() && !is_contained(names, step.name))
      names.emplace_back(step.name);
  names.emplace_back(linkPassName);
  return names;
}

} // namespace hone
