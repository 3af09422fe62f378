#include "compiler/transforms/loop_groups.h"

#include "compiler/analysis/register_pressure.h"

#include <llvm/Analysis/IteratedDominanceFrontier.h>
#include <llvm/Analysis/PostDominators.h>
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

class Slicer {
public:
  Slicer(Loop &loop, PostDominatorTree &postDominators) : loop_(loop) {
    for (BasicBlock *block : loop.blocks()) {
      ReverseIDFCalculator frontier(postDominators);
      const SmallPtrSet<BasicBlock *, 1> own = {block};
      frontier.setDefiningBlocks(own);
      frontier.calculate(deciders_[block]);
    }
  }

  LoopGroup sliceOf(Instruction *root) {
    LoopGroup slice;
    const auto add = [&](Value *value) {
      if (auto *instruction = dyn_cast<Instruction>(value); instruction && loop_.contains(instruction))
        slice.insert(instruction);
    };
    add(root);
    add(loop_.getLoopLatch()->getTerminator());
    for (size_t next = 0; next < slice.size();) {
      Instruction *instruction = slice[next++];
      for_each(instruction->operand_values(), add);
      for (BasicBlock *decider : deciders_[instruction->getParent()])
        add(decider->getTerminator());
      if (auto *phi = dyn_cast<PHINode>(instruction))
        for (BasicBlock *before : phi->blocks())
          add(before->getTerminator());
    }
    return slice;
  }

private:
  Loop &loop_;
  DenseMap<BasicBlock *, SmallVector<BasicBlock *>> deciders_;
};

unsigned registersHeldBy(const LoopGroup &group, const Loop &loop) {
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
bool belongTogether(const LoopGroup &first, const LoopGroup &second, const LoopGroup &control,
                    const Loop &loop, ScalarEvolution &evolution, AAResults &aliases) {
  size_t shared = 0;
  for (Instruction *instruction : first) {
    if (instruction->mayReadOrWriteMemory() &&
        any_of(second, [&](const Instruction *other) { return mayConflict(*instruction, *other, aliases); }))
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

bool mayConflict(const Instruction &first, const Instruction &second, AAResults &aliases) {
  if (!(first.mayWriteToMemory() && second.mayReadOrWriteMemory()) &&
      !(second.mayWriteToMemory() && first.mayReadFromMemory()))
    return false;
  const auto anywhereNear = [](const Instruction &access) {
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(&access), access.getAAMetadata());
  };
  if (!isa<LoadInst, StoreInst>(first) || !isa<LoadInst, StoreInst>(second))
    return !isa<AssumeInst>(first) && !isa<AssumeInst>(second);
  BatchAAResults batch(aliases);
  batch.enableCrossIterationMode();
  return !batch.isNoAlias(anywhereNear(first), anywhereNear(second));
}

protocol::Remark refuseLightLoops(const Function &kernel) {
  return {"no loop holds many registers", ir::lineOf(kernel),
          "none is needed: the registers are taken elsewhere"};
}

LoopGroups findGroups(Loop &loop, FunctionAnalysisManager &analyses) {
  Function &function = *loop.getHeader()->getParent();
  LoopGroup whole;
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

  Slicer slicer(loop, analyses.getResult<PostDominatorTreeAnalysis>(function));
  const LoopGroup control = slicer.sliceOf(loop.getLoopLatch()->getTerminator());
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  auto &aliases = analyses.getResult<AAManager>(function);
  SmallVector<LoopGroup, 4> groups;
  for (Instruction *root : results) {
    LoopGroup slice = slicer.sliceOf(root);
    erase_if(groups, [&](const LoopGroup &group) {
      return belongTogether(group, slice, control, loop, evolution, aliases) &&
             (slice.insert_range(group), true);
    });
    groups.push_back(std::move(slice));
  }
  if (groups.size() < 2)
    return refuseDependent();

  // Small groups share a loop.
  const unsigned limit = std::max<unsigned>(registersPerPart, divideCeil(result.registers, maxParts));
  for (LoopGroup &group : groups) {
    LoopGroup joined = result.groups.empty() ? LoopGroup() : result.groups.back();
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
