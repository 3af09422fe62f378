// Before:  a = p[0]; b = p[1];                        After:  a = p[0]; for (k...) a = f(a, x[k]); q[0] = a;
//          for (k...) { a = f(a, x[k]);                       b = p[1]; for (k...) b = g(b, x[k]); q[1] = b;
//                       b = g(b, x[k]); }
//          q[0] = a; q[1] = b;
//
// Each statement runs in one of the loops, in its own order, so no sum changes. The loops alone would free no
// register: what starts a part has to sink to it, and what ends it has to rise.

#include "compiler/transforms/loop_groups.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// One of the new loops.
struct Part {
  /// It comes just before the loop, and just after the part before.
  BasicBlock *before;
  SmallVector<BasicBlock *> blocks;
  SmallPtrSet<Value *, 32> instructions;
};

/// Copies the group into a loop that leads from `before` to `after`.
Part copyGroup(Loop &loop, const LoopSlice &group, BasicBlock &before, BasicBlock &after,
               const PostDominatorTree &postDominators, DenseMap<Value *, Value *> &results) {
  Part part{.before = &before};
  ValueToValueMapTy copies;
  copies[loop.getLoopPreheader()] = &before;
  copies[loop.getExitBlock()] = &after;
  part.blocks = copySlice(loop, group, postDominators, after, copies);
  for (Instruction *instruction : group) {
    part.instructions.insert(copies[instruction]);
    results.try_emplace(instruction, copies[instruction]);
  }
  before.getTerminator()->setSuccessor(0, part.blocks.front());
  return part;
}

bool isPlain(const Instruction &instruction) {
  if (isa<LoadInst, StoreInst>(instruction))
    return !instruction.isVolatile() && !instruction.isAtomic();
  const auto *call = dyn_cast<CallBase>(&instruction);
  return !isa<PHINode, AllocaInst>(instruction) && !instruction.isTerminator() &&
         !instruction.mayHaveSideEffects() && !instruction.mayReadFromMemory() &&
         !(call && call->isConvergent());
}

/// Moves the code before and after the parts to where it is needed. All of it runs exactly once on the way
/// through.
class Mover {
public:
  Mover(ArrayRef<Part> parts, BasicBlock &exit, AAResults &aliases)
      : parts_(parts), exit_(exit), aliases_(aliases) {}

  void sinkStarts() {
    BasicBlock &start = *parts_.front().before;
    for (Instruction &instruction : make_early_inc_range(reverse(start))) {
      size_t first = parts_.size();
      for (const Use &use : instruction.uses())
        first = std::min(first, stageOf(*cast<Instruction>(use.getUser())));
      if (first == 0 || instruction.use_empty() || !isPlain(instruction))
        continue;
      bool free = isFree(instruction, make_range(std::next(instruction.getIterator()), start.end()));
      for (size_t stage = 0; stage < first; ++stage)
        free = free && passes(instruction, parts_[stage]);
      if (free)
        instruction.moveBefore(first < parts_.size() ? parts_[first].before->begin()
                                                     : exit_.getFirstInsertionPt());
    }
  }

  /// After each part, what uses its results goes before what starts the next.
  void raiseEnds() {
    for (size_t stage = 1; stage < parts_.size(); ++stage) {
      SmallPtrSet<Value *, 32> results = parts_[stage - 1].instructions;
      const BasicBlock::iterator place = parts_[stage].before->begin();
      for (Instruction *instruction : to_vector(make_pointer_range(exit_)))
        if (any_of(instruction->operand_values(),
                   [&](const Value *operand) { return results.contains(operand); }) &&
            raise(*instruction, stage, place, 0))
          results.insert(instruction);
    }
  }

private:
  /// The number of the part that the instruction is in or starts. Code after the parts comes last.
  size_t stageOf(const Instruction &instruction) const {
    return find_if(parts_,
                   [&](const Part &part) {
                     return instruction.getParent() == part.before ||
                            part.instructions.contains(&instruction);
                   }) -
           parts_.begin();
  }

  /// Straight code is in one iteration, so different places in one array are apart.
  template <class Range> bool isFree(const Instruction &moved, Range &&passed) const {
    return !moved.mayReadOrWriteMemory() || none_of(passed, [&](const Instruction &other) {
      const ModRefInfo effect = aliases_.getModRefInfo(&other, MemoryLocation::get(&moved));
      return isa<StoreInst>(moved) ? isModOrRefSet(effect) || (!isPlain(other) && other.mayHaveSideEffects())
                                   : isModSet(effect);
    });
  }

  bool passes(Instruction &moved, const Part &part) const {
    return (part.before == moved.getParent() || isFree(moved, *part.before)) &&
           none_of(part.instructions,
                   [&](Value *other) { return mayConflict(moved, *cast<Instruction>(other), aliases_); });
  }

  /// Takes along the addresses and the like that it needs.
  bool raise(Instruction &instruction, size_t stage, BasicBlock::iterator place, unsigned depth) {
    constexpr unsigned maxDepth = 8;
    if (depth == maxDepth || !isPlain(instruction) ||
        !isFree(instruction, make_range(exit_.begin(), instruction.getIterator())) ||
        !all_of(parts_.drop_front(stage), [&](const Part &part) { return passes(instruction, part); }))
      return false;
    for (Value *value : instruction.operand_values()) {
      auto *operand = dyn_cast<Instruction>(value);
      if (!operand || (operand->getParent() == place->getParent() && operand->comesBefore(&*place)))
        continue;
      const bool isLater = stageOf(*operand) >= stage && stageOf(*operand) < parts_.size();
      if (isLater || (operand->getParent() == &exit_ && !raise(*operand, stage, place, depth + 1)))
        return false;
    }
    instruction.moveBefore(place);
    return true;
  }

  ArrayRef<Part> parts_;
  BasicBlock &exit_;
  AAResults &aliases_;
};

/// Returns the parts, and leaves the loop unreachable.
SmallVector<Part, 4> distribute(Loop &loop, ArrayRef<LoopSlice> groups,
                                const PostDominatorTree &postDominators) {
  BasicBlock *exit = loop.getExitBlock();
  BasicBlock *start = loop.getLoopPreheader();
  Function &function = *exit->getParent();
  // The loop keeps its preheader while it is being copied.
  BasicBlock *first = BasicBlock::Create(function.getContext(), "", &function, exit);
  BranchInst::Create(exit, first);
  DenseMap<Value *, Value *> results;
  SmallVector<Part, 4> parts;
  BasicBlock *before = first;
  for (const LoopSlice &group : groups) {
    BasicBlock *after = BasicBlock::Create(function.getContext(), "", &function, exit);
    BranchInst::Create(exit, after);
    parts.push_back(copyGroup(loop, group, *std::exchange(before, after), *after, postDominators, results));
  }
  for (PHINode &phi : make_early_inc_range(exit->phis())) {
    phi.replaceAllUsesWith(results.lookup_or(phi.getIncomingValue(0), phi.getIncomingValue(0)));
    phi.eraseFromParent();
  }
  start->getTerminator()->setSuccessor(0, first);
  first->splice(first->begin(), start, start->getFirstNonPHIOrDbgOrAlloca(),
                start->getTerminator()->getIterator());
  return parts;
}

} // namespace

ir::Refusal splitLoops(Function &function, StringRef, FunctionAnalysisManager &analyses) {
  // Only the loop with the most registers decides the kernel's. Of a nest, the outermost that can be split is
  // best.
  Loop *chosen = nullptr;
  LoopGroups best{.refusal = refuseLightLoops(function)};
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (chosen && chosen->contains(loop))
      continue;
    LoopGroups found = findGroups(*loop, analyses);
    if (std::pair(!found.refusal, found.registers) > std::pair(!best.refusal, best.registers)) {
      best = std::move(found);
      chosen = best.refusal ? nullptr : loop;
    }
  }
  if (!chosen)
    return best.refusal;

  ir::attachTransformedLine(*function.getParent(), ir::lineOf(*chosen->getLoopLatch()->getTerminator()));
  BasicBlock *exit = chosen->getExitBlock();
  const SmallVector<Part, 4> parts =
      distribute(*chosen, best.groups, analyses.getResult<PostDominatorTreeAnalysis>(function));
  analyses.invalidate(function, PreservedAnalyses::none());
  Mover mover(parts, *exit, analyses.getResult<AAManager>(function));
  mover.sinkStarts();
  mover.raiseEnds();
  EliminateUnreachableBlocks(function);
  return {};
}

} // namespace hone::transforms
