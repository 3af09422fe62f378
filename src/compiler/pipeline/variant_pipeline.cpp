#include "compiler/pipeline/variant_pipeline.h"

#include "compiler/analysis/module_state.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/split_facts.h"
#include "compiler/ir/table_facts.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/pipeline/pipelines.h"
#include "compiler/summary/module_image.h"
#include "support/error.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

/// Reads only the kernel and what it needs; a file that uses Thrust may hold hundreds of others.
std::unique_ptr<Module> extractKernel(const protocol::ModuleImage &image, const std::string &name,
                                      LLVMContext &context) {
  std::unique_ptr<Module> whole = summary::openImage(image, context);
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

/// Returns why the snapshot has not been folded in, or nothing.
std::string foldTables(Module &module, const Target &target, const protocol::VariantRequest &request,
                       const protocol::DeviceOptions &options) {
  // The back end and ptxas would take too long.
  constexpr unsigned maxGrowth = 16 << 10;
  Function &kernel = *module.getFunction(request.kernel.name);
  const unsigned before = module.getInstructionCount();
  ir::attachVariables(module, request.kernel.variables);
  ir::attachTables(module, ir::snapshotName, request.snapshot);
  if (any_of(request.kernel.tables, [](const protocol::TableUse &table) { return table.wanted; }))
    kernel.addFnAttr(ir::tablesWantedName);
  target.run(module, tableSteps(), options.disabledPasses);
  if (const ir::Refusal refusal = ir::attachedRefusal(module))
    return refusal->text;
  if (ir::findMarks(kernel, ir::guardMarkName).empty())
    return "that was disabled";
  return module.getInstructionCount() > 2 * before + maxGrowth ? "the code would be too large" : "";
}

FormCode wasDisabled() { return {.remark = {"that was disabled", "", "take it out of --hone-disable"}}; }

} // namespace

struct VariantCompiler::State {
  State(const protocol::ModuleImage &image, const protocol::KernelSummary &kernel)
      : disabled(image.options.disabledPasses), kernel(kernel),
        module(extractKernel(image, kernel.name, context)), target(image.options.arch, *module) {}

  /// Makes PTX of one kernel of `form`.
  PartCode finish(Module &form, const std::string &name, size_t extras, const std::string &entryName) const {
    for (Function &other : make_early_inc_range(form))
      if (ir::isKernel(other) && other.getName() != name)
        other.eraseFromParent();
    target.run(form, loweringSteps(), disabled);
    return emit(form, name, extras, entryName);
  }

  PartCode emit(Module &form, const std::string &name, size_t extras, const std::string &entryName) const {
    std::vector<std::string> passed = kernel.variables;
    for (size_t extra = 0; extra < extras; ++extra)
      passed.push_back(ir::extraParameterName(extra));
    analysis::passVariables(*form.getFunction(name), passed).setName(entryName);
    return {entryName, target.emitPtx(form, disabled)};
  }

  const std::set<std::string> &disabled;
  const protocol::KernelSummary &kernel;
  LLVMContext context;
  const std::unique_ptr<Module> module;
  const Target target;
};

VariantCompiler::VariantCompiler(const protocol::ModuleImage &image, const protocol::VariantRequest &request)
    : state_(std::make_unique<State>(image, request.kernel)), description_{.facts = request.facts} {
  Module &module = *state_->module;
  analysis::detachVariables(module, request.kernel.variables);
  ir::attachFacts(module, request.kernel.slots, request.facts);
  if (!request.snapshot.empty()) {
    description_.refusal = foldTables(module, state_->target, request, image.options);
    if (!description_.refusal.empty())
      return;
    description_.tables = ir::attachedTables(module, ir::foldedName);
    description_.windows = ir::attachedWindows(module);
  }
  state_->target.run(module, optimizingSteps(true), state_->disabled);
  for (const protocol::Slot &slot : request.kernel.slots)
    description_.extents.push_back(ir::attachedExtent(module, slot.place));
}

VariantCompiler::~VariantCompiler() = default;

FormCode VariantCompiler::compile(Split split, const std::string &entryName) const {
  const std::string &name = state_->kernel.name;
  const std::unique_ptr<Module> form = CloneModule(*state_->module);
  if (split != Split::None) {
    const Step &step = split == Split::Loops    ? splitLoopsStep
                       : split == Split::Branch ? splitBranchStep
                                                : splitByListStep;
    if (state_->disabled.contains(split == Split::Loops ? "split-loops" : "split-branches"))
      return wasDisabled();
    state_->target.run(*form, {&step, 1}, state_->disabled);
    if (const ir::Refusal refusal = ir::attachedRefusal(*form))
      return {.remark = *refusal};
  }

  FormCode code{.recordBytes = ir::attachedRecordSize(*form),
                .remark = {.line = ir::attachedSplitLine(*form)}};
  const size_t extras = code.recordBytes              ? protocol::listParameters
                        : description_.tables.empty() ? 0
                                                      : 1 + description_.windows.size();
  const std::unique_ptr<Module> second =
      form->getFunction(ir::secondPartName(name)) ? CloneModule(*form) : nullptr;
  code.parts.push_back(state_->finish(*form, name, extras, second ? entryName + "_light" : entryName));
  if (second)
    code.parts.push_back(state_->finish(*second, ir::secondPartName(name), extras, entryName + "_heavy"));
  return code;
}

FormCode VariantCompiler::compile(const ir::Tuning &tuning, const std::string &entryName) const {
  const std::unique_ptr<Module> form = CloneModule(*state_->module);
  const auto run = [&](std::span<const Step> steps) { state_->target.run(*form, steps, state_->disabled); };
  ir::attachTuning(*form, tuning);
  if (tuning.coarsening.factor > 1) {
    // The runtime would still shrink the grid.
    if (state_->disabled.contains("coarsen"))
      return wasDisabled();
    run({&coarsenStep, 1});
  }
  if (tuning.prefetches && state_->disabled.contains("prefetch"))
    return wasDisabled();
  if (!ir::attachedRefusal(*form))
    run(loweringSteps(tuning.prefetches));
  if (const ir::Refusal refusal = ir::attachedRefusal(*form))
    return {.remark = *refusal};
  run({&estimateStep, 1});
  PartCode part = state_->emit(*form, state_->kernel.name, 0, entryName);
  part.work = ir::attachedWork(*form);
  return {.parts = {std::move(part)}};
}

} // namespace hone::pipeline
