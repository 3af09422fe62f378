#include "compiler/pipeline/device_pipeline.h"

#include "compiler/analysis/code_addresses.h"
#include "compiler/analysis/module_state.h"
#include "compiler/ir/user_lines.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/pipeline/child_launches.h"
#include "compiler/pipeline/pass_registry.h"
#include "compiler/pipeline/pipelines.h"
#include "compiler/summary/explain_kernel.h"
#include "compiler/summary/module_image.h"
#include "compiler/virtual_calls/virtual_calls.h"
#include "support/error.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace hone::pipeline {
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

/// Gives the answer to one of libdevice's questions. LLVM's pass knows only whether to flush to zero.
void answerQueries(Module &module, StringRef question, unsigned answer) {
  for (const StringRef asker : {"__nvvm_reflect", "llvm.nvvm.reflect"})
    if (Function *reflect = module.getFunction(asker))
      for (User *user : make_early_inc_range(reflect->users()))
        if (auto *query = dyn_cast<CallInst>(user))
          if (StringRef name;
              getConstantStringInfo(query->getArgOperand(0)->stripPointerCasts(), name) && name == question) {
            query->replaceAllUsesWith(ConstantInt::get(query->getType(), answer));
            query->eraseFromParent();
          }
}

void applyNumerics(Module &module, const protocol::DeviceOptions &options) {
  module.setModuleFlag(Module::Override, "nvvm-reflect-ftz", options.flushToZero);
  answerQueries(module, "__CUDA_PREC_SQRT", options.preciseSqrt);
  answerQueries(module, "__CUDA_ARCH", std::stoi(options.arch) * 10);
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

DeviceCode compileDevice(Module &module, const protocol::DeviceOptions &options,
                         const std::filesystem::path &libdevice, const std::filesystem::path &toolkit) {
  const Target target(options.arch, options.optimize);
  if (options.explains)
    ir::markExplained(module);
  virtual_calls::markVirtualCode(module, options.relocatable ? options.unitIdentity : "");
  virtual_calls::resolveVtableQueries(module);
  if (!ir::vtablesOf(module).empty() || options.virtualCalls.mode != protocol::VirtualMode::Auto)
    ir::recordVirtualOptions(module, options.virtualCalls);
  linkLibdevice(module, libdevice);
  applyNumerics(module, options);
  lowerChildLaunches(module);
  if (!options.relocatable && !options.keepFunctions)
    analysis::hideDeviceFunctions(module);
  if (!options.optimize) {
    target.run(module, debugSteps(), {});
    DeviceCode code{.explanation = summary::explainModule(module, options, toolkit)};
    code.ptx = target.emitPtx(module, {});
    return code;
  }
  if (options.relocatable)
    analysis::hideInlineFunctions(module);
  target.run(module, definingSteps(options), options.disabledPasses);
  ir::attributeToUserLines(module, toolkit);
  if (!options.relocatable && !options.keepFunctions)
    closeWorld(module, target, options);
  return finishDevice(module, options, toolkit);
}

void closeWorld(Module &module, const Target &target, const protocol::DeviceOptions &options) {
  if (!virtual_calls::hasClosedClasses(module) ||
      ir::virtualOptionsOf(module).mode == protocol::VirtualMode::Indirect)
    return;
  std::set<std::string> disabled = options.disabledPasses;
  if (any_of(options.ptxasOptions, [](StringRef option) { return option.contains("maxrregcount"); }))
    disabled.insert("cap-recursive-kernels");
  target.run(module, devirtualizingSteps(), disabled);
}

DeviceCode finishDevice(Module &module, const protocol::DeviceOptions &options,
                        const std::filesystem::path &toolkit) {
  DeviceCode code;
  analysis::nameVariablesForPtx(module);
  const std::unique_ptr<Module> copy =
      options.specialize && !options.relocatable ? analysis::withoutCodeAddresses(module) : nullptr;
  Module &forVariants = copy ? *copy : module;
  if (options.specialize || (options.relocatable && options.linkTimeOptimization)) {
    if (options.relocatable)
      analysis::exportStaticVariables(module, options.unitIdentity);
    code.image = summary::makeImage(forVariants, options, toolkit);
  }
  code.explanation = summary::explainModule(forVariants, options, toolkit);
  const Target target(options.arch, module);
  target.run(module, optimizingSteps(false), options.disabledPasses);
  std::set<std::string> disabled = options.disabledPasses;
  // Other files expect a table in the space that its declaration has.
  if (options.relocatable)
    disabled.insert("place-tables");
  target.run(module, loweringSteps(false), disabled);
  target.run(module, finishingSteps(), options.disabledPasses);
  code.ptx = target.emitPtx(module, options.disabledPasses);
  return code;
}

} // namespace hone::pipeline
