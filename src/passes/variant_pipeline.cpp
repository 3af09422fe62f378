#include "passes/variant_pipeline.h"

#include "passes/kernel_facts.h"
#include "passes/module_image.h"
#include "passes/module_state.h"
#include "passes/pipelines.h"
#include "support/error.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace hone {
namespace {

/// Reads only the kernel and what it needs; a file that uses Thrust may hold hundreds of others.
std::unique_ptr<Module> extractKernel(const ModuleImage &image, const std::string &name,
                                      LLVMContext &context) {
  std::unique_ptr<Module> whole = openImage(image, context);
  Function *kernel = whole->getFunction(name);
  if (!kernel)
    fail("the embedded bitcode has no kernel {}", name);
  kernel->setLinkage(GlobalValue::ExternalLinkage);
  for (GlobalVariable &list : make_early_inc_range(whole->globals()))
    if (list.hasAppendingLinkage())
      list.eraseFromParent();

  auto module = std::make_unique<Module>(name, context);
  module->getOrInsertFunction(name, kernel->getFunctionType());
  if (Linker::linkModules(*module, std::move(whole), Linker::LinkOnlyNeeded))
    fail("cannot extract {} from the embedded bitcode", name);
  for (GlobalObject &object : module->global_objects())
    object.setComdat(nullptr);
  internalizeModule(*module, [&](const GlobalValue &value) { return value.getName() == name; });
  return module;
}

} // namespace

VariantCode compileVariant(const ModuleImage &image, const KernelSummary &kernel, const Facts &facts,
                           const std::string &entryName) {
  const Target target(image.options.arch, true);
  LLVMContext context;
  const std::unique_ptr<Module> module = extractKernel(image, kernel.name, context);
  detachVariables(*module, kernel.variables);
  attachFacts(*module, kernel.slots, facts);
  target.run(*module, optimizingSteps(true), image.options.disabledPasses);
  passVariables(*module->getFunction(kernel.name), kernel.variables).setName(entryName);

  VariantCode code;
  for (const Slot &slot : kernel.slots)
    code.extents.push_back(attachedExtent(*module, slot.place));
  code.ptx = target.emitPtx(*module);
  return code;
}

} // namespace hone
