#include "compiler/pipeline/variant_compiler.h"

#include "compiler/analysis/analyses.h"
#include "compiler/analysis/atomics.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/module_state.h"
#include "compiler/analysis/shadowing.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/remarks.h"
#include "compiler/ir/table_facts.h"
#include "compiler/pipeline/forecaster.h"
#include "compiler/pipeline/pass_registry.h"
#include "compiler/pipeline/pipelines.h"
#include "compiler/summary/module_image.h"
#include "protocol/naming.h"
#include "support/error.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

const protocol::Remark disabledRemark{"that was disabled", "", "take it out of --hone-disable"};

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
std::string foldSnapshot(Module &module, const Target &target, const protocol::CompileRequest &request,
                         const protocol::DeviceOptions &options) {
  // The back end and ptxas would take too long.
  constexpr unsigned maxGrowth = 16 << 10;
  Function &kernel = *module.getFunction(request.kernel.name);
  const unsigned before = module.getInstructionCount();
  ir::attachVariables(module, request.kernel.variables);
  ir::attachTables(module, ir::snapshotName, request.assumed.tables);
  if (any_of(request.kernel.tables, [](const protocol::TableUse &table) { return table.wanted; }))
    kernel.addFnAttr(ir::tablesWantedName);
  target.run(module, tableSteps(), options.disabledPasses);
  if (const ir::Refusal refusal = ir::attachedRefusal(module))
    return refusal->text;
  if (ir::attachedTables(module, ir::foldedName).empty())
    return "that was disabled";
  return module.getInstructionCount() > 2 * before + maxGrowth ? "the code would be too large" : "";
}

/// For the loads, stores and copies that may reach a buffer.
void setVolatile(Module &module, bool isVolatile) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      if (all_of(analysis::accessesOf(instruction),
                 [](const analysis::MemoryAccess &access) { return analysis::isOutOfReach(access); }))
        continue;
      if (auto *load = dyn_cast<LoadInst>(&instruction))
        load->setVolatile(isVolatile);
      else if (auto *store = dyn_cast<StoreInst>(&instruction))
        store->setVolatile(isVolatile);
      else if (auto *copy = dyn_cast<MemIntrinsic>(&instruction))
        copy->setVolatile(ConstantInt::getBool(module.getContext(), isVolatile));
    }
}

SmallVector<Function *> kernelsOf(Module &module) {
  return to_vector(make_pointer_range(make_filter_range(module, ir::isKernel)));
}

/// Why the plan in the module is of no use for the launch that has asked, or nothing.
ir::Refusal refusePlan(Module &form, const protocol::TypicalLaunch &launch) {
  for (const auto &[formula, otherwise] : ir::preconditionsOf(form))
    if (launch.evaluate(formula) == 0)
      return protocol::Remark{otherwise, "", "launch it with other sizes"};
  if (ir::extraArgumentsOf(form).size() > protocol::LaunchPlan::maxArguments)
    return protocol::Remark{"it would need too many further arguments", "", "leave out a step"};
  // Each would compare the tables by itself, and the two could disagree.
  if (kernelsOf(form).size() > 1 && !ir::attachedTables(form, ir::foldedName).empty())
    return protocol::Remark{"a variant with data must be one kernel", "", "set HONE_SPECIALIZE_DATA=off"};
  return {};
}

} // namespace

struct VariantCompiler::State {
  State(const protocol::ModuleImage &image, const protocol::CompileRequest &request)
      : disabled(image.options.disabledPasses), request(request),
        module(extractKernel(image, request.kernel.name, context)), target(image.options.arch, *module),
        // A variant with data folds what it would read there.
        bankVariables(request.assumed.tables.empty() ? request.kernel.bankVariables
                                                     : std::vector<uint32_t>()),
        passed(request.kernel.variables) {
    for (const uint32_t variable : bankVariables)
      passed[variable].clear();
  }

  void run(Module &form, std::span<const Step> steps) const { target.run(form, steps, disabled); }

  /// Applies the recipe's steps of one stage. Gives a refusal, or adds the line of what they have changed.
  ir::Refusal transform(Module &form, const Recipe &recipe, Stage stage, std::string &line) const {
    for (const std::string &passes : recipe.passesOf(stage)) {
      run(form, std::array{Step(passes)});
      std::optional<protocol::Remark> outcome = ir::takeOutcome(form);
      if (!outcome)
        return disabledRemark;
      if (outcome->isRefusal())
        return outcome;
      if (line.empty())
        line = outcome->line;
    }
    if (!bankVariables.empty() && kernelsOf(form).size() > 1)
      return protocol::Remark{"a variant with a constant bank must be one kernel", "",
                              "keep that table in global memory"};
    return refusePlan(form, request.launch);
  }

  Forecaster &forecaster() {
    const auto closeLoops = [&](std::unique_ptr<Module> form) {
      run(*form, std::array{Step("loop-simplify,lcssa")});
      return form;
    };
    if (!madeForecaster)
      madeForecaster.emplace(closeLoops(CloneModule(*module)), request);
    for (auto &[name, form] : std::exchange(lowered, {}))
      madeForecaster->addForm(name, closeLoops(std::move(form)));
    return *madeForecaster;
  }

  /// The generic kernel runs on the copies too, and still makes the accesses that the facts let the variant
  /// drop. So they are measured on code in which none can be dropped.
  protocol::Shadowing shadowingOf(Module &unoptimized) const {
    setVolatile(unoptimized, true);
    run(unoptimized, optimizingSteps(true));
    setVolatile(unoptimized, false);
    FunctionAnalysisManager analyses = analysis::createAnalysisManager();
    return analysis::describeShadowing(*unoptimized.getFunction(request.kernel.name), analyses);
  }

  /// Makes PTX of one of the kernels. It takes the module apart.
  std::string emit(Module &form, StringRef name, const std::string &entryName) const {
    if (const SmallVector<Function *> kernels = kernelsOf(form); kernels.size() > 1) {
      for (Function *other : kernels)
        if (other->getName() != name)
          other->eraseFromParent();
      run(form, std::array{Step("globaldce")});
    }
    std::vector<std::string> parameters = passed;
    for (const size_t extra : seq(ir::extraArgumentsOf(form).size()))
      parameters.push_back(ir::extraArgumentName(extra));
    analysis::passVariables(*form.getFunction(name), parameters).setName(entryName);
    return target.emitPtx(form, disabled);
  }

  const std::set<std::string> &disabled;
  const protocol::CompileRequest &request;
  LLVMContext context;
  const std::unique_ptr<Module> module;
  const Target target;
  const std::vector<uint32_t> bankVariables;
  /// The variable behind each further parameter. Those of the bank have no name, and are not used.
  std::vector<std::string> passed;
  /// Forms before their last steps, until the forecaster takes them.
  std::map<std::string, std::unique_ptr<Module>> lowered;
  std::optional<Forecaster> madeForecaster;
};

VariantCompiler::VariantCompiler(const protocol::ModuleImage &image, const protocol::CompileRequest &request)
    : state_(std::make_unique<State>(image, request)), description_{.assumed = {request.assumed.facts}} {
  Module &module = *state_->module;
  const protocol::KernelSummary &kernel = request.kernel;
  protocol::Assumptions &assumed = description_.assumed;
  std::vector<std::string> detached = state_->passed;
  std::erase(detached, "");
  analysis::detachVariables(module, detached);
  for (const uint32_t variable : state_->bankVariables)
    analysis::keepInOwnBank(module, kernel.variables[variable]);
  ir::attachFacts(module, kernel.slots, assumed.facts);
  ir::attachLaunch(module, request.launch);
  const std::unique_ptr<Module> unoptimized =
      request.round == protocol::Round::First ? CloneModule(module) : nullptr;
  if (!request.assumed.tables.empty()) {
    refusal_ = foldSnapshot(module, state_->target, request, image.options);
    if (!refusal_.empty())
      return;
    assumed.tables = ir::attachedTables(module, ir::foldedName);
  }
  state_->run(module, optimizingSteps(true));
  for (const protocol::Slot &slot : kernel.slots)
    description_.extents.push_back(ir::attachedExtent(module, slot.place));
  FunctionAnalysisManager analyses = analysis::createAnalysisManager();
  description_.shadowing = analysis::describeShadowing(*module.getFunction(kernel.name), analyses);
  if (unoptimized && description_.shadowing.refusal.empty())
    description_.shadowing = state_->shadowingOf(*unoptimized);
  // Only now, as such a kernel's forms cannot be compared with it.
  if (image.options.reordersAtomics)
    analysis::allowReorderingSums(module);
  description_.label = {
      protocol::variantEntryName(kernel.name,
                                 protocol::digestOf(kernel.name + protocol::encode(assumed)).substr(0, 8)),
      kernel.imageDigest, request.deviceArch,
      protocol::describeFacts(kernel.slots, assumed.facts) +
          protocol::describeTables(kernel, assumed.tables)};
}

VariantCompiler::~VariantCompiler() = default;

Forecast VariantCompiler::forecast(const Recipe &recipe) const {
  Forecast expected = state_->forecaster().forecast(recipe);
  if (!recipe.schedule().empty() && (isDisabled("hone-schedule", state_->disabled) ||
                                     (expected.members > 1 && state_->disabled.contains(coarseningName))))
    expected.refusal = disabledRemark;
  return expected;
}

FormCode VariantCompiler::compile(const Recipe &recipe) const {
  // A schedule's work follows from that of the form without it, unless a later step rests on the schedule.
  const bool isForecast = !recipe.schedule().empty() && !recipe.hasOwnEstimate();
  Forecast expected = recipe.schedule().empty() ? Forecast() : forecast(recipe);
  if (expected.refusal)
    return {.remark = std::move(*expected.refusal)};
  FormCode code;
  const std::unique_ptr<Module> form = CloneModule(*state_->module);
  if (const ir::Refusal refusal = state_->transform(*form, recipe, Stage::Optimized, code.remark.line))
    return {.remark = *refusal};
  if (!description_.assumed.tables.empty())
    state_->run(*form, guardSteps());
  state_->run(*form, loweringSteps(true));
  if (const ir::Refusal refusal = state_->transform(*form, recipe, Stage::Lowered, code.remark.line))
    return {.remark = *refusal};
  // The last steps hide addresses from the analyses.
  const bool isEstimated = !isForecast && state_->request.round != protocol::Round::First;
  if (isEstimated || recipe.steps.empty())
    state_->lowered[recipe.name()] = CloneModule(*form);
  if (isEstimated)
    expected = forecast(recipe);
  code.work = expected.profile.work;
  code.blocks = std::max<uint64_t>(expected.profile.blocks, 1);
  code.restsOnData = expected.restsOnData;
  state_->run(*form, finishingSteps());

  code.plan = {.arguments = ir::extraArgumentsOf(*form),
               .preconditions = ir::preconditionsOf(*form),
               .bankVariables = state_->bankVariables};
  const SmallVector<Function *> kernels = kernelsOf(*form);
  for (const Function *kernel : kernels) {
    code.plan.kernels.push_back(
        {.entryName = ir::partNameOf(*kernel).str(), .shape = ir::launchShapeOf(*kernel)});
    const std::unique_ptr<Module> copy = kernel == kernels.back() ? nullptr : CloneModule(*form);
    code.ptx.push_back(
        state_->emit(copy ? *copy : *form, kernel->getName().str(), description_.label.entryName));
  }
  return code;
}

} // namespace hone::pipeline
