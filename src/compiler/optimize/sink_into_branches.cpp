// Before:  %y = fmul %x, %x; br %rare, then, done        After:  br %rare, then, done
//          then: use(%y)                                         then: %y = fmul %x, %x; use(%y)
//
// LLVM's passes sink a computation to its use even where that runs just as often. A polynomial then moves
// away from the loads of its coefficients, which all keep their registers meanwhile: an FFT took 255 for 72.
// This sinks only into a branch that may be skipped, and not where that would keep many operands waiting.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {
namespace {

constexpr size_t maxWaitingOperands = 32;

struct Move {
  Instruction *instruction, *formerNext;
};

/// The values that stay in the block, and must now live until the moved instructions use them.
size_t operandsLeftIn(const BasicBlock &block, ArrayRef<Move> moves) {
  SmallPtrSet<const Value *, 32> left;
  for (const Move &move : moves)
    for (const Value *operand : move.instruction->operands())
      if (const auto *source = dyn_cast<Instruction>(operand); source && source->getParent() == &block)
        left.insert(source);
  return left.size();
}

bool canMove(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return !instruction.use_empty() && !isa<PHINode, AllocaInst>(instruction) && !instruction.isTerminator() &&
         !instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects() &&
         !(call && call->isConvergent());
}

/// Such a case runs less often than the code before its loop, where LICM has put the work of all cases.
bool isOneOfManyCases(const BasicBlock &block) {
  constexpr unsigned manyCases = 16;
  const BasicBlock *choice = block.getUniquePredecessor();
  return choice && choice->getTerminator()->getNumSuccessors() >= manyCases;
}

BasicBlock *blockOfAllUses(Instruction &instruction, const DominatorTree &dominators) {
  BasicBlock *common = nullptr;
  for (Use &use : instruction.uses()) {
    auto *user = cast<Instruction>(use.getUser());
    BasicBlock *block = isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent();
    if (!dominators.isReachableFromEntry(block))
      return instruction.getParent();
    common = common ? dominators.findNearestCommonDominator(common, block) : block;
  }
  return common;
}

} // namespace

bool sinkIntoBranches(Function &function, FunctionAnalysisManager &analyses) {
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  const PostDominatorTree &postDominators = analyses.getResult<PostDominatorTreeAnalysis>(function);
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  bool changed = false;
  for (BasicBlock *block : post_order(&function)) {
    SmallVector<Move> moves;
    for (Instruction &instruction : make_early_inc_range(reverse(*block))) {
      if (!canMove(instruction))
        continue;
      // The first block on the way to the uses that may be skipped.
      BasicBlock *target = nullptr;
      for (const DomTreeNode *node = dominators[blockOfAllUses(instruction, dominators)];
           node->getBlock() != block; node = node->getIDom())
        if (const Loop *loop = loops.getLoopFor(node->getBlock());
            loop == loops.getLoopFor(block) ? !postDominators.dominates(node->getBlock(), block)
                                            : loop && isOneOfManyCases(*node->getBlock()))
          target = node->getBlock();
      if (target) {
        moves.push_back({&instruction, instruction.getNextNode()});
        instruction.moveBefore(target->getFirstInsertionPt());
      }
    }
    if (operandsLeftIn(*block, moves) <= maxWaitingOperands)
      changed |= !moves.empty();
    else
      for (const Move &move : reverse(moves))
        move.instruction->moveBefore(move.formerNext->getIterator());
  }
  return changed;
}

} // namespace hone::optimize
