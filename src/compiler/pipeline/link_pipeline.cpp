#include "compiler/pipeline/link_pipeline.h"

#include "compiler/analysis/module_state.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/pipeline/error_collector.h"
#include "compiler/pipeline/pipelines.h"
#include "compiler/summary/module_image.h"
#include "support/error.h"

#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

/// The linker drops a definition of this kind that no code uses, but the host may name it.
void keepForHost(Module &module) {
  for (GlobalObject &object : module.global_objects()) {
    const auto *function = dyn_cast<Function>(&object);
    if (object.hasLinkOnceLinkage() && (!function || ir::isKernel(*function)))
      object.setLinkage(GlobalValue::WeakODRLinkage);
  }
}

} // namespace

DeviceCode linkDevice(std::span<const protocol::ModuleImage> units, const protocol::DeviceOptions &options,
                      const std::filesystem::path &toolkit) {
  const Target target(options.arch, true);
  LLVMContext context;
  const ErrorCollector errors(context);
  Module program("device link", context);
  Linker linker(program);
  for (const protocol::ModuleImage &unit : units) {
    std::unique_ptr<Module> module = summary::openImage(unit, context);
    keepForHost(*module);
    const bool failed = linker.linkInModule(std::move(module));
    errors.check();
    if (failed)
      fail("cannot join the objects' bitcode");
  }
  analysis::hideDeviceFunctions(program);
  target.run(program, linkingSteps(), {});
  if (options.virtualCalls.mode != protocol::VirtualMode::Auto)
    ir::recordVirtualOptions(program, options.virtualCalls, /*replace=*/true);
  closeWorld(program, target, options);
  return finishDevice(program, options, toolkit);
}

} // namespace hone::pipeline
