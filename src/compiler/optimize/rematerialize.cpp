// Before:  digit = key >> s & m;  count(digit);  ...  rank(digit);  move(key);
// After:   digit = key >> s & m;  count(digit);  ...  rank(key >> s & m);  move(key);
//
// Sharing equal values and hoisting them out of loops gives each a register for as long as it waits. Where
// registers are short, a value that is a few instructions away from others that are held anyway is cheaper to
// compute again. CUB's radix sort holds a digit and an address beside each of its 23 keys.

#include "compiler/analysis/cost.h"
#include "compiler/analysis/register_pressure.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::optimize {
namespace {

/// Below so many registers, by the estimate, the instructions would cost more than the warps gain.
constexpr unsigned plenty = 64;
/// The instructions for one use of a value, and for all uses of each of its registers.
constexpr unsigned maxSteps = 4, maxAdded = 8;
/// A loop grows by at most this part of its size.
constexpr unsigned loopShare = 5;
/// One value may be held anew to free so many.
constexpr ptrdiff_t leastFreed = 3;

bool isCheap(const Instruction &value) {
  // Shifts by a variable are inline PTX by now.
  if (ir::isInlinePtx(value))
    return value.getType()->isIntegerTy() && ir::inlinePtxEffects(value) == ptx::Effects() &&
           !value.mayHaveSideEffects() && !value.mayReadFromMemory() && analysis::issueCost(value) <= 1;
  return !value.getType()->isFPOrFPVectorTy() && !value.isIntDivRem() &&
         isa<BinaryOperator, GetElementPtrInst, ZExtInst, SExtInst, TruncInst, AddrSpaceCastInst>(value);
}

/// GVN makes a phi of a value that both arms of a branch compute, which hides how cheap it is.
bool undoPhis(Function &function) {
  bool changed = false;
  for (BasicBlock *block : ReversePostOrderTraversal(&function))
    for (PHINode &phi : make_early_inc_range(block->phis())) {
      const auto *first = dyn_cast<Instruction>(phi.getIncomingValue(0));
      if (!first || !isCheap(*first) || !all_of(phi.incoming_values(), [&](const Value *value) {
            return isa<Instruction>(value) && first->isIdenticalToWhenDefined(cast<Instruction>(value));
          }))
        continue;
      Instruction *copy = first->clone();
      copy->dropPoisonGeneratingFlags();
      copy->insertBefore(block->getFirstInsertionPt());
      phi.replaceAllUsesWith(copy);
      phi.eraseFromParent();
      changed = true;
    }
  return changed;
}

class Rematerializer {
public:
  Rematerializer(Function &function, const LoopInfo &loops)
      : function_(function), loops_(loops), liveOut_(analysis::findLiveValues(function)) {
    const auto peaks = analysis::measurePressure(function);
    const unsigned enough = std::max(plenty, *max_element(make_second_range(peaks)) * 3 / 4);
    for (const auto &[block, peak] : peaks)
      if (peak > enough)
        crowding_.insert_range(liveOut_[block]);
    for (const Loop *loop : loops.getLoopsInPreorder())
      budgets_[loop] =
          sum_of(map_range(loop->blocks(), [](const BasicBlock *block) { return block->size(); })) /
          loopShare;
  }

  bool run() {
    SmallVector<WeakVH> values;
    for (BasicBlock *block : post_order(&function_))
      for (Instruction &value : reverse(*block))
        if (crowding_.contains(&value) && isCheap(value) && analysis::registersOf(value))
          values.push_back(&value);
    bool changed = false;
    for (Value *value : values)
      changed |= value && repeatAtUses(cast<Instruction>(*value));
    return changed;
  }

private:
  using Steps = SmallSetVector<Instruction *, 4>;

  /// Whether the block can use the value without anything being held for longer.
  bool isAtHand(const Instruction &value, const BasicBlock &block) {
    return !analysis::registersOf(value) || liveOut_[*pred_begin(&block)].contains(&value);
  }

  /// Adds the instructions that compute it from what is at hand, in their order.
  bool gather(Instruction &value, const BasicBlock &block, Steps &steps, unsigned depth) {
    if (depth > maxSteps)
      return false;
    for (Value *operand : value.operand_values()) {
      auto *source = dyn_cast<Instruction>(operand);
      if (!source || isAtHand(*source, block))
        continue;
      const size_t before = steps.size();
      if ((isCheap(*source) || ir::shapeReadOf(source)) && gather(*source, block, steps, depth + 1))
        continue;
      while (steps.size() > before)
        steps.pop_back();
      if (count_if(source->users(), [&](const User *user) { return crowding_.contains(user); }) < leastFreed)
        return false;
    }
    steps.insert(&value);
    return steps.size() <= maxSteps;
  }

  bool repeatAtUses(Instruction &value) {
    struct Place {
      Instruction *first = nullptr;
      Steps steps;
    };
    MapVector<BasicBlock *, Place> places;
    for (User *user : value.users()) {
      auto *use = cast<Instruction>(user);
      if (isa<PHINode>(use))
        return false;
      if (use->getParent() != value.getParent())
        if (Instruction *&first = places[use->getParent()].first; !first || use->comesBefore(first))
          first = use;
    }
    auto budgets = budgets_;
    size_t added = 0;
    for (auto &[block, place] : places) {
      if (pred_empty(block) || !gather(value, *block, place.steps, 1))
        return false;
      added += place.steps.size();
      if (added > maxAdded * analysis::registersOf(value))
        return false;
      if (const Loop *loop = loops_.getLoopFor(block); loop && !loop->contains(&value)) {
        if (budgets[loop] < place.steps.size())
          return false;
        budgets[loop] -= place.steps.size();
      }
    }
    budgets_ = std::move(budgets);
    for (auto &[block, place] : places) {
      SmallVector<std::pair<Instruction *, Instruction *>> copies;
      for (Instruction *step : place.steps) {
        Instruction *copy = step->clone();
        copy->insertBefore(place.first->getIterator());
        for (const auto &[original, earlier] : copies)
          copy->replaceUsesOfWith(original, earlier);
        copies.emplace_back(step, copy);
      }
      value.replaceUsesWithIf(copies.back().second, [&](const Use &use) {
        return cast<Instruction>(use.getUser())->getParent() == block;
      });
    }
    RecursivelyDeleteTriviallyDeadInstructions(&value);
    return !places.empty();
  }

  Function &function_;
  const LoopInfo &loops_;
  analysis::LiveValues liveOut_;
  /// The values that are held where the pressure is near its peak.
  SmallPtrSet<const Value *, 32> crowding_;
  /// The instructions that may still move into each loop.
  DenseMap<const Loop *, size_t> budgets_;
};

} // namespace

bool rematerialize(Function &function, FunctionAnalysisManager &analyses) {
  const bool changed = undoPhis(function);
  return Rematerializer(function, analyses.getResult<LoopAnalysis>(function)).run() || changed;
}

} // namespace hone::optimize
