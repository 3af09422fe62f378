// Before:  %h = mul nsw i32 %i, 1103515245        After:  %h = mul i32 %i, 1103515245
//          %r = and i32 %h, 2147483647                    %r = and i32 %h, 2147483647
//
// Hashes, timestamps and sequence numbers overflow signed integers, and work. Told that %i is positive, LLVM
// would take %h to be positive too, and drop the mask. So all arithmetic wraps, that of indices included:
// Hone's passes on addresses need no flags (see address_terms.h), and LLVM finds again those that ranges
// prove. Only a loop's counter keeps its flag, as no loop is meant to jump over its one way out.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::numerics {
namespace {

using NoWrapValues = SmallPtrSet<Value *, 16>;

/// The branch by which the loop is left, if there is only one. Failed assertions and the ends of Clang's
/// clean-up switches do not count as exits.
BranchInst *onlyExitOf(const Loop &loop) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  erase_if(exits, [](const Loop::Edge &exit) { return isa<UnreachableInst>(exit.second->getTerminator()); });
  return exits.size() == 1 ? dyn_cast<BranchInst>(exits.front().first->getTerminator()) : nullptr;
}

bool stepsTowardsBound(Value *next, PHINode &counter, bool rises) {
  const APInt *step = nullptr;
  if (match(next, m_NSWAdd(m_Specific(&counter), m_APInt(step))))
    return step->isNegative() != rises;
  return rises ? match(next, m_NSWAdd(m_Specific(&counter), m_Value())) ||
                     match(next, m_NSWAdd(m_Value(), m_Specific(&counter)))
               : match(next, m_NSWSub(m_Specific(&counter), m_Value())) &&
                     !match(cast<User>(next)->getOperand(1), m_Negative());
}

/// Writes the bound of `for (k = i - 1; k <= i + 1; ++k)` as the start plus 2, so that the count is known.
void countFromStart(Use &bound, Value *start, const Loop &loop, ScalarEvolution &evolution,
                    NoWrapValues &kept) {
  const auto *computed = dyn_cast<OverflowingBinaryOperator>(bound.get());
  if (!computed || !computed->hasNoSignedWrap() || bound->getType() != start->getType())
    return;
  const SCEV *first = evolution.getSCEV(start);
  const SCEV *distance = evolution.getMinusSCEV(evolution.getSCEV(bound), first);
  const bool cancels = SCEVExprContains(first, [&](const SCEV *part) {
    return isa<SCEVUnknown, SCEVAddRecExpr>(part) &&
           !SCEVExprContains(distance, [&](const SCEV *other) { return other == part; });
  });
  auto *test = cast<Instruction>(bound.getUser());
  SCEVExpander expander(evolution, "distance", /*PreserveLCSSA=*/false);
  if (!cancels || evolution.containsAddRecurrence(distance) || !evolution.isLoopInvariant(distance, &loop) ||
      !expander.isSafeToExpandAt(distance, test))
    return;
  bound.set(IRBuilder<>(test).CreateNSWAdd(start, expander.expandCodeFor(distance, start->getType(), test)));
  kept.insert(bound);
}

void keepCounterFlags(const Loop &loop, ScalarEvolution &evolution, NoWrapValues &kept) {
  const BranchInst *exit = onlyExitOf(loop);
  auto *test = exit ? dyn_cast<ICmpInst>(exit->getCondition()) : nullptr;
  if (!test || test->isEquality() || !loop.contains(test) || !loop.getLoopPredecessor())
    return;
  const auto continuesIf =
      loop.contains(exit->getSuccessor(0)) ? test->getPredicate() : test->getInversePredicate();
  for (const unsigned side : {0, 1}) {
    Value *tested = test->getOperand(side);
    // An int that is compared as unsigned may be meant to pass INT_MAX.
    if (!match(tested, m_SExt(m_Value(tested))) && test->isUnsigned())
      continue;
    Value *base = tested;
    const bool hasOffset = match(tested, m_NSWAdd(m_Value(), m_ConstantInt()));
    if (hasOffset)
      base = cast<User>(tested)->getOperand(0);
    auto *counter = dyn_cast<PHINode>(base);
    if (!counter || counter->getParent() != loop.getHeader())
      continue;
    const bool rises = (ICmpInst::isLT(continuesIf) || ICmpInst::isLE(continuesIf)) == (side == 0);
    bool counts = false;
    for (const Use &next : counter->incoming_values())
      if (loop.contains(counter->getIncomingBlock(next)) && stepsTowardsBound(next, *counter, rises)) {
        kept.insert(next);
        counts = true;
      }
    if (!counts)
      continue;
    if (hasOffset && stepsTowardsBound(tested, *counter, rises))
      kept.insert(tested);
    countFromStart(test->getOperandUse(1 - side),
                   counter->getIncomingValueForBlock(loop.getLoopPredecessor()), loop, evolution, kept);
  }
}

} // namespace

bool defineOverflow(Function &function, FunctionAnalysisManager &analyses) {
  NoWrapValues kept;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    keepCounterFlags(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function), kept);

  for (Instruction &instruction : instructions(function))
    if (isa<OverflowingBinaryOperator>(instruction) && !kept.contains(&instruction)) {
      instruction.dropPoisonGeneratingFlags();
    } else if (auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
      // A size_t index may stand for a negative one.
      address->setNoWrapFlags(address->getNoWrapFlags().withoutNoUnsignedWrap());
    } else if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
               call &&
               is_contained({Intrinsic::abs, Intrinsic::ctlz, Intrinsic::cttz}, call->getIntrinsicID())) {
      // These have a result for INT_MIN and for 0.
      call->setArgOperand(1, ConstantInt::getFalse(function.getContext()));
    }
  return true;
}

} // namespace hone::numerics
