#include "compiler/transforms/loop_groups.h"

#include "compiler/analysis/register_pressure.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// What a part may hold between iterations, to stay within 32 registers with its temporaries.
constexpr unsigned registersPerPart = 22;
/// Each part repeats the loop's own work and its shared loads.
constexpr size_t maxParts = 4;
constexpr size_t maxResults = 256;

bool isMovable(const Instruction &instruction) {
  if (isa<LoadInst, StoreInst>(instruction))
    return !instruction.isVolatile() && !instruction.isAtomic();
  const auto *call = dyn_cast<CallBase>(&instruction);
  return isa<AssumeInst>(instruction) ||
         (!instruction.mayHaveSideEffects() && !instruction.mayReadFromMemory() &&
          !(call && call->isConvergent()));
}

unsigned registersHeldBy(const LoopSlice &group, const Loop &loop) {
  SmallPtrSet<const Value *, 32> held;
  for (const Instruction *instruction : group)
    if (isa<PHINode>(instruction) && instruction->getParent() == loop.getHeader())
      held.insert(instruction);
    else
      held.insert_range(make_filter_range(instruction->operand_values(), [&](const Value *operand) {
        return loop.isLoopInvariant(operand);
      }));
  unsigned registers = 0;
  for (const Value *value : held)
    registers += analysis::registersOf(*value);
  return registers;
}

/// Two slices belong together if they share state or memory, or so much work that repeating it would cost.
bool belongTogether(const LoopSlice &first, const LoopSlice &second, const LoopSlice &control,
                    const Loop &loop, ScalarEvolution &evolution, AAResults &aliases) {
  size_t shared = 0;
  for (Instruction *instruction : first) {
    if (instruction->mayReadOrWriteMemory() &&
        any_of(second, [&](Instruction *other) { return mayConflict(*instruction, *other, aliases); }))
      return true;
    if (!second.contains(instruction) || control.contains(instruction))
      continue;
    if (isa<PHINode>(instruction) && instruction->getParent() == loop.getHeader() &&
        !(evolution.isSCEVable(instruction->getType()) &&
          isa<SCEVAddRecExpr>(evolution.getSCEV(instruction))))
      return true;
    shared += !isa<PHINode, CastInst, GetElementPtrInst, BranchInst>(instruction);
  }
  constexpr size_t cheapToRepeat = 12;
  return shared > std::max(cheapToRepeat, std::min(first.size(), second.size()) / 4);
}

} // namespace

protocol::Remark refuseLightLoops(const Function &kernel) {
  return {"no loop holds many registers", ir::lineOf(kernel),
          "none is needed: the registers are taken elsewhere"};
}

LoopGroups findGroups(Loop &loop, FunctionAnalysisManager &analyses) {
  Function &function = *loop.getHeader()->getParent();
  LoopSlice whole;
  for (BasicBlock *block : loop.blocks())
    whole.insert_range(make_pointer_range(*block));
  LoopGroups result{.registers = registersHeldBy(whole, loop)};
  const auto refuseAt = [&](const Instruction &culprit, const char *reason, const char *cure) {
    return LoopGroups{ir::refuse(culprit, reason, cure), {}, result.registers};
  };
  if (result.registers <= registersPerPart)
    return {refuseLightLoops(function), {}, result.registers};
  const Instruction &end = *(loop.getLoopLatch() ? loop.getLoopLatch() : loop.getHeader())->getTerminator();
  const auto refuseDependent = [&] {
    return refuseAt(end, "the loop's statements depend on each other",
                    "give each group its own variables, and buffers that do not overlap");
  };
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != loop.getLoopLatch() || !loop.getExitBlock())
    return refuseAt(end, "the loop has more than one way out", "do without break and return in it");
  for (const Instruction *instruction : whole)
    if (!isMovable(*instruction))
      return refuseAt(*instruction, "the loop has a barrier, collective, atomic or call",
                      "move that out of the loop");

  SmallVector<Instruction *> results;
  for (PHINode &phi : loop.getExitBlock()->phis())
    if (auto *value = dyn_cast<Instruction>(phi.getIncomingValue(0)); value && loop.contains(value))
      results.push_back(value);
  append_range(results, make_filter_range(whole, IsaPred<StoreInst>));
  if (results.size() > maxResults)
    return refuseAt(end, "the loop is too large", "unroll less within it");

  const Slicer slicer(loop, analyses.getResult<PostDominatorTreeAnalysis>(function));
  const LoopSlice control = slicer.sliceOf(loop.getLoopLatch()->getTerminator());
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  auto &aliases = analyses.getResult<AAManager>(function);
  SmallVector<LoopSlice, 4> groups;
  for (Instruction *root : results) {
    LoopSlice slice = slicer.sliceOf({root, loop.getLoopLatch()->getTerminator()});
    erase_if(groups, [&](const LoopSlice &group) {
      return belongTogether(group, slice, control, loop, evolution, aliases) &&
             (slice.insert_range(group), true);
    });
    groups.push_back(std::move(slice));
  }
  if (groups.size() < 2)
    return refuseDependent();

  // Small groups share a loop.
  const unsigned limit = std::max<unsigned>(registersPerPart, divideCeil(result.registers, maxParts));
  for (LoopSlice &group : groups) {
    LoopSlice joined = result.groups.empty() ? LoopSlice() : result.groups.back();
    joined.insert_range(group);
    if (result.groups.size() == maxParts ||
        (!result.groups.empty() && registersHeldBy(joined, loop) <= limit))
      result.groups.back() = std::move(joined);
    else
      result.groups.push_back(std::move(group));
  }
  return result.groups.size() < 2 ? refuseDependent() : result;
}

} // namespace hone::transforms
