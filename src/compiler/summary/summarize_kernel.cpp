#include "compiler/summary/summarize_kernel.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/module_state.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/summary/useful_slots.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace hone::summary {
namespace {

/// Without a rounding mode ptxas may fuse the two, and would do so differently once loops are unrolled.
ir::Refusal refuseFusableAsm(Function &kernel) {
  const Instruction *multiplication = nullptr;
  bool adds = false;
  for (Function *function : analysis::reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function)) {
      const ptx::Effects effects = ir::inlinePtxEffects(instruction);
      if (!multiplication && effects.has(ptx::Effect::FusableProduct))
        multiplication = &instruction;
      adds |= effects.has(ptx::Effect::FusableSum);
    }
  if (!multiplication || !adds)
    return {};
  return ir::refuse(*multiplication, "ptxas may fuse the multiplications and additions in its inline PTX",
                    "say how each multiplication rounds, as mul.rn does");
}

bool usesClusters(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return ir::inlinePtxEffects(instruction).has(ptx::Effect::Cluster | ptx::Effect::ReadsSpecialRegister) ||
         (call && call->getCalledFunction()->getName().contains("cluster"));
}

std::vector<uint32_t> findBankVariables(const analysis::KernelMemory &memory, const LoopInfo &loops,
                                        ArrayRef<std::string> passed) {
  std::set<uint32_t> found;
  for (const analysis::MemoryAccess &access : memory.accesses)
    if (const auto *variable = dyn_cast<GlobalVariable>(getUnderlyingObjectAggressive(access.pointer));
        variable && variable->getAddressSpace() == ir::constantSpace &&
        is_contained(passed, variable->getName()) && loops.getLoopFor(access.instruction->getParent()))
      found.insert(find(passed, variable->getName()) - passed.begin());
  return {found.begin(), found.end()};
}

uint64_t estimateWork(const Function &kernel, const LoopInfo &loops, ScalarEvolution &evolution) {
  // The loops of a deep nest tend to be short.
  constexpr double maxRuns = 1024;
  double work = 0;
  for (const BasicBlock &block : kernel) {
    const double runs = analysis::expectedRuns(block, loops, evolution, analysis::GuessedTrips::Typical);
    for (const Instruction &instruction : block)
      work += std::min(runs, maxRuns) * analysis::issueCost(instruction);
  }
  return static_cast<uint64_t>(work);
}

} // namespace

ir::Refusal refuseVariants(Function &kernel) {
  const ir::Refusal refusal = analysis::findStateUse(kernel).refusal;
  return refusal ? refusal : refuseFusableAsm(kernel);
}

protocol::KernelSummary summarizeKernel(Function &kernel, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(kernel);
  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(kernel, analyses);
  analysis::StateUse state = analysis::findStateUse(kernel);
  protocol::KernelSummary summary{
      .name = kernel.getName().str(),

      .variables = std::move(state.variables),
      .work = estimateWork(kernel, loops, analyses.getResult<ScalarEvolutionAnalysis>(kernel)),
      .mayWait = memory.wait != nullptr,
      .usesClusters = any_of(analysis::reachableFunctions(kernel), [](Function *function) {
        return any_of(instructions(function), usesClusters);
      })};
  for (const Argument &parameter : kernel.args())
    summary.parameterSizes.push_back(kernel.getDataLayout().getTypeAllocSize(
        parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType()));
  summary.bankVariables = findBankVariables(memory, loops, summary.variables);
  if (const Attribute names = kernel.getFnAttribute(ir::parameterNamesAttribute); names.isValid())
    for (const StringRef name : split(names.getValueAsString(), ','))
      summary.parameterNames.push_back(name.str());
  if (const ir::Refusal refusal = state.refusal ? state.refusal : refuseFusableAsm(kernel)) {
    summary.refusal = refusal->text;
    return summary;
  }
  const analysis::Hints hints = analysis::findHints(kernel);
  KernelTables tables = findTables(kernel, memory, loops, summary.variables, hints);
  summary.slots = findUsefulSlots(kernel, memory, loops, tables, hints);
  summary.tables = std::move(tables.tables);
  return summary;
}

} // namespace hone::summary
