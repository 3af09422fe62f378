// Before:  if (lane == 0) sum = x;                         After:  if (lane == 0) sum = x;
//          if (lane == 1) sum += x;                                asm volatile("" ::: "memory");
//                                                                  if (lane == 1) sum += x;
//
// Older programs let the lanes of a warp take turns without __syncwarp, and rely on their meeting again
// between the tests. For one thread the tests exclude each other, so LLVM would make them the arms of one
// switch, which the lanes run in any order. The empty statement costs no instruction.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {
namespace {

constexpr unsigned maxTestsBetween = 16;
constexpr unsigned maxCallDepth = 4;

using InsertionPoints = SmallSetVector<Instruction *, 4>;

/// An `if` without an `else`.
struct Turn {
  ICmpInst *test;
  /// The outcome that leads to the arm.
  bool outcome;
  BasicBlock *arm, *join;

  bool needsEquality() const { return test->isEquality() && test->isTrueWhenEqual() == outcome; }
};

struct Footprint {
  SmallPtrSet<const Value *, 4> read, written;

  bool writesWhatIsIn(const SmallPtrSetImpl<const Value *> &objects) const {
    return any_of(written, [&](const Value *object) { return objects.contains(object); });
  }
};

bool isVisibleToOtherLanes(const Value *object, unsigned depth = 0) {
  const auto *parameter = dyn_cast<Argument>(object);
  if (!parameter)
    return isa<GlobalVariable, LoadInst>(object);
  const Function *function = parameter->getParent();
  if (parameter->hasByValAttr() || ir::isKernel(*function) || !function->hasLocalLinkage())
    return !parameter->hasByValAttr();
  return depth < maxCallDepth &&
         any_of(
             function->users(),
             [&](const User *user) {
               const auto *call = dyn_cast<CallBase>(user);
               return call && call->getCalledFunction() == function &&
                      isVisibleToOtherLanes(getUnderlyingObject(call->getArgOperand(parameter->getArgNo())),
                                            depth + 1);
             });
}

bool followsCounter(const Value *value, const Loop &loop) {
  if (loop.isLoopInvariant(value))
    return false;
  if (const auto *phi = dyn_cast<PHINode>(value))
    return phi->getParent() == loop.getHeader();
  return isa<BinaryOperator, CastInst>(value) &&
         any_of(cast<User>(value)->operand_values(), [&](const Value *operand) {
           return isa<PHINode, CastInst>(operand) && followsCounter(operand, loop);
         });
}

bool excludeEachOther(const Turn &first, const Turn &second) {
  if (first.test->getOperand(0) != second.test->getOperand(0))
    return false;
  // The values may become constants in a variant.
  if (first.needsEquality() && second.needsEquality())
    return first.test->getOperand(1) != second.test->getOperand(1);
  return isImpliedCondition(first.test, second.test, first.test->getDataLayout(), first.outcome) ==
         !second.outcome;
}

class TurnFinder {
public:
  TurnFinder(Function &function, FunctionAnalysisManager &analyses)
      : dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        postDominators_(analyses.getResult<PostDominatorTreeAnalysis>(function)),
        loops_(analyses.getResult<LoopAnalysis>(function)) {}

  /// Adds the instructions before which the lanes must reconverge, if the block's test gives them turns.
  void addReconvergencePoints(BasicBlock &block, InsertionPoints &places) const {
    const std::optional<Turn> turn = turnAt(block);
    if (!turn || any_of(*turn->join, analysis::isCollective))
      return;
    const bool repeats = repeatsInLoop(*turn);
    if ((!repeats && !precedesAnother(*turn)) || !analysis::mayVaryByThread(turn->test))
      return;
    places.insert(&*turn->join->getFirstInsertionPt());
    // The first turn is often taken before the loop.
    if (BasicBlock *before = repeats ? loops_.getLoopFor(turn->arm)->getLoopPredecessor() : nullptr)
      places.insert(before->getTerminator());
  }

private:
  BasicBlock *joinOf(const BasicBlock &block) const {
    const DomTreeNode *node = postDominators_[&block];
    return node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
  }

  std::optional<Turn> turnAt(BasicBlock &block) const {
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    auto *test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    BasicBlock *join = test && dominators_.isReachableFromEntry(&block) ? joinOf(block) : nullptr;
    if (!join)
      return std::nullopt;
    const auto skips = [&](const BasicBlock *next) {
      return next == join || (next->size() == 1 && next->getSingleSuccessor() == join);
    };
    for (const unsigned side : {0, 1})
      if (BasicBlock *arm = branch->getSuccessor(side);
          !skips(arm) && skips(branch->getSuccessor(1 - side)) && arm->getSinglePredecessor())
        return Turn{test, side == 0, arm, join};
    return std::nullopt;
  }

  Footprint footprintOf(const Turn &turn) const {
    SmallVector<BasicBlock *> blocks;
    dominators_.getDescendants(turn.arm, blocks);
    Footprint footprint;
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block)
        for (const analysis::MemoryAccess &access : analysis::accessesOf(instruction))
          if (const Value *object = getUnderlyingObjectAggressive(access.pointer);
              !instruction.isAtomic() && isVisibleToOtherLanes(object))
            (access.writes ? footprint.written : footprint.read).insert(object);
    return footprint;
  }

  /// Whether each trip of a loop is another lane's turn, as in `for (turn = 0; ...) if (lane == turn) sum +=
  /// x`. Unrolling makes that a row of tests.
  bool repeatsInLoop(const Turn &turn) const {
    const Loop *loop = loops_.getLoopFor(turn.arm);
    if (!loop || !loop->contains(turn.join) || !turn.needsEquality() ||
        followsCounter(turn.test->getOperand(0), *loop) == followsCounter(turn.test->getOperand(1), *loop))
      return false;
    const Footprint footprint = footprintOf(turn);
    return footprint.writesWhatIsIn(footprint.read);
  }

  bool precedesAnother(const Turn &first) const {
    BasicBlock *block = first.join;
    for (unsigned step = 0; block && step < maxTestsBetween; ++step, block = joinOf(*block))
      if (const auto second = turnAt(*block); second && excludeEachOther(first, *second)) {
        const Footprint earlier = footprintOf(first), later = footprintOf(*second);
        if (earlier.writesWhatIsIn(later.read) || earlier.writesWhatIsIn(later.written) ||
            later.writesWhatIsIn(earlier.read))
          return true;
      }
    return false;
  }

  const DominatorTree &dominators_;
  const PostDominatorTree &postDominators_;
  const LoopInfo &loops_;
};

} // namespace

bool keepTurns(Function &function, FunctionAnalysisManager &analyses) {
  if (function.size() < 3)
    return false;
  const TurnFinder finder(function, analyses);
  InsertionPoints places;
  for (BasicBlock &block : function)
    finder.addReconvergencePoints(block, places);
  for (Instruction *place : places) {
    ir::createCompilerFence(*place, ir::Marker::LanesTakeTurns)->setConvergent();
    function.setConvergent();
  }
  return !places.empty();
}

} // namespace hone::ordering
