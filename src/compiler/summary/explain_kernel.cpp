#include "compiler/summary/explain_kernel.h"

#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/user_lines.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/summary/find_tables.h"
#include "compiler/summary/module_image.h"
#include "compiler/summary/source_names.h"
#include "compiler/summary/summarize_kernel.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <fmt/ranges.h>

using namespace llvm;

namespace hone::summary {
namespace {

std::string describeSlot(const protocol::Slot &slot) {
  if (slot.type != protocol::Slot::Type::Pointer)
    return slot.wantsValue ? "its value" : "its range";
  std::vector<const char *> facts;
  for (const auto &[holds, fact] : {std::pair{slot.wantsValue, "being null"},
                                    {slot.wantsAlignment, "its alignment"},
                                    {slot.access != protocol::Slot::Access::None, "overlap with the others"}})
    if (holds)
      facts.push_back(fact);
  return fmt::to_string(fmt::join(facts, ", "));
}

protocol::Remarks explainArguments(Function &kernel, const protocol::KernelSummary &summary,
                                   const analysis::KernelMemory &memory, const analysis::Hints &hints) {
  protocol::Remarks remarks;
  std::set<protocol::Place> told;
  for (const protocol::Slot &slot : summary.slots) {
    told.insert(slot.place);
    remarks.push_back({nameOf(kernel, slot.place) + ": " + describeSlot(slot)});
  }
  const auto consider = [&](const Value &value) {
    const auto place = value.getType()->isPointerTy() ? std::nullopt : ir::placeOf(&value);
    if (!place || value.use_empty() || !told.insert(*place).second)
      return;
    const auto &use = cast<Instruction>(**value.user_begin());
    const std::string name = nameOf(kernel, *place);
    if (hints.forbidden.values.contains(*place))
      remarks.push_back(
          ir::refuse(use, name + ": the program forbids it", "remove the call of hone::neverSpecialize"));
    else if (summary.slots.size() == protocol::maxSlots)
      remarks.push_back(
          ir::refuse(use, fmt::format("{}: no more than {} values are looked at", name, protocol::maxSlots),
                     "call hone::neverSpecialize on others"));
    else
      remarks.push_back(
          ir::refuse(use, name + ": its value would remove no work", "call hone::specialize on it"));
  };
  for_each(kernel.args(), consider);
  for_each(instructions(kernel), consider);
  if (memory.undeclaredAccess)
    remarks.push_back(ir::refuse(*memory.undeclaredAccess,
                                 "pointers are taken to overlap: inline PTX touches memory unseen",
                                 "give it the clobber \"memory\""));
  return remarks;
}

protocol::Remarks explainTables(Function &kernel, const protocol::KernelSummary &summary,
                                const analysis::KernelMemory &memory, const LoopInfo &loops,
                                const analysis::Hints &hints) {
  protocol::Remarks remarks;
  for (const auto &[source, candidate] : reviewTables(kernel, memory, loops, summary, hints)) {
    protocol::Remark remark = candidate.refusal.value_or(
        protocol::Remark{"its contents, if that pays", ir::lineOf(*candidate.read)});
    remark.text = fmt::format("{}: {}",
                              source.kind == protocol::TableSource::Kind::Argument
                                  ? nameOf(kernel, source.place)
                                  : demangle(summary.variables[source.variable]),
                              remark.text);
    remarks.push_back(std::move(remark));
  }
  return remarks;
}

protocol::Remark refuseCall(const CallBase &call, const protocol::DeviceOptions &options) {
  if (!ir::isMarkedVirtual(call))
    return ir::refuse(call, "a call through a pointer stays indirect",
                      "choose the function by a template parameter, a switch or a virtual call");
  const auto because = [&](const char *reason, const char *cure) {
    return ir::refuse(call, std::string("a virtual call stays indirect: ") + reason, cure);
  };
  if (!options.optimize)
    return because("-G turns optimisation off", "use -lineinfo in its place");
  if (ir::virtualOptionsOf(*call.getModule()).mode == protocol::VirtualMode::Indirect)
    return because("that was asked for", "leave out --hone-virtual=indirect");
  if (options.relocatable || options.keepFunctions)
    return because("another file may have further classes",
                   "have honecc compile and link all files, with the same options");
  return because("its classes are not all in this module",
                 "build with -rdc=true, or make their objects in this file");
}

protocol::Remarks explainCalls(Function &kernel, const protocol::DeviceOptions &options) {
  protocol::Remarks remarks = ir::attachedRemarks(kernel);
  for (Function *function : analysis::reachableFunctions(kernel))
    for (const Instruction &instruction : instructions(function))
      if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->isIndirectCall())
        remarks.push_back(refuseCall(*call, options));
  return remarks;
}

unsigned maxThreadsOf(const Function &kernel) {
  if (!kernel.hasFnAttribute("nvvm.maxntid"))
    return 0;
  unsigned threads = 1;
  for (const StringRef text : split(kernel.getFnAttribute("nvvm.maxntid").getValueAsString(), ','))
    if (unsigned size = 0; to_integer(text, size))
      threads *= size;
  return threads;
}

protocol::KernelExplanation explainKernel(Function &kernel, const protocol::DeviceOptions &options) {
  FunctionAnalysisManager analyses = analysis::createAnalysisManager();
  protocol::KernelExplanation explanation{.summary = summarizeKernel(kernel, analyses),
                                          .line = ir::lineOf(kernel),
                                          .maxThreads = maxThreadsOf(kernel),
                                          .calls = explainCalls(kernel, options)};
  const protocol::KernelSummary &summary = explanation.summary;
  const ir::Refusal refusal =
      !options.optimize     ? protocol::Remark{"-G turns optimisation off", "", "use -lineinfo in its place"}
      : !options.specialize ? protocol::Remark{"no bitcode is embedded", "", "leave out --hone-no-specialize"}
                            : refuseVariants(kernel);
  if (refusal) {
    explanation.summary.refusal = refusal->text;
    explanation.variants = {{"none: " + refusal->text, refusal->line, refusal->cure}};
    return explanation;
  }

  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(kernel);
  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(kernel, analyses);
  const analysis::Hints hints = analysis::findHints(kernel);
  explanation.variants = {
      {summary.slots.empty() ? "only tuned forms, once it is hot" : "for the facts below"}};
  explanation.arguments = explainArguments(kernel, summary, memory, hints);
  explanation.tables = explainTables(kernel, summary, memory, loops, hints);
  return explanation;
}

} // namespace

std::optional<protocol::ModuleExplanation>
explainModule(Module &module, const protocol::DeviceOptions &options, const std::filesystem::path &toolkit) {
  if (!ir::isExplained(module))
    return std::nullopt;
  protocol::ModuleExplanation explanation{.image = packImage(module, options),
                                          .relocatable = options.relocatable};
  for (Function &kernel : make_filter_range(module, ir::isKernel)) {
    protocol::KernelExplanation &explained = explanation.kernels.emplace_back(explainKernel(kernel, options));
    explained.inToolkit = kernel.getSubprogram() && ir::isInLibrary(*kernel.getSubprogram(), toolkit);
    explained.summary.arch = std::stoul(options.arch);
    explained.summary.toolkitRoot = toolkit;
  }
  return explanation;
}

} // namespace hone::summary
