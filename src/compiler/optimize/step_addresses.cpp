// Before:  loop: load a[sext(%row + %k)]; load b[sext(%k * %n + %x)]
// After:   %p = &a[sext(%row)]; %q = &b[sext(%x)]
//          loop: load %p + sext(%k) * 4; load %q; %q += sext(%n) * 4
//
// Strength reduction for a machine on which adding a multiple of a 32-bit value to a pointer is one
// instruction, and adding a constant two. LLVM's counts each as one, and so trades an index for pointers at a
// loss. The address of the first iteration is computed as before, and the others from it. Only accesses of
// every iteration qualify, so that the first is a real one (see address_terms.h).

#include "compiler/analysis/address_terms.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/value_ranges.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

DEBUG_COUNTER(StepCounter, "hone-step-address", "Gates each address that is stepped through a loop");

namespace hone::optimize {
namespace {

using Factor = analysis::AddressTerms::Factor;

/// An address that changes in a loop only by multiple * counter * others.
struct StridedAddress {
  Loop *loop;
  Instruction *address;
  PHINode *counter;
  bool counterIsUnsigned;
  Value *step;
  SmallVector<Factor, 2> others;
  bool isNarrow;
  int64_t multiple;

  /// Whether a fixed base and the counter make the address, with no pointer to step.
  bool usesCounter() const { return others.empty() && counter->getType()->isIntegerTy(32); }
};

/// The machine instructions in the loop that serve only addresses, from this one back. One with several uses
/// counts in part.
double costOf(const Value *value, const Loop &loop, unsigned depth = 0) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!isa_and_nonnull<GetElementPtrInst, BinaryOperator, CastInst>(instruction) ||
      !loop.contains(instruction) || depth > 8)
    return 0;
  if (!instruction->getType()->isPointerTy() &&
      any_of(instruction->users(), IsaPred<ICmpInst, PHINode, CallBase, StoreInst>))
    return 0;
  double cost = analysis::issueCost(*instruction);
  for (const Value *operand : instruction->operand_values())
    if (isa<Instruction>(operand))
      cost += costOf(operand, loop, depth + 1) / operand->getNumUses();
  return cost;
}

Value *stepOf(PHINode &counter, const Loop &loop) {
  Value *step = nullptr;
  return counter.getParent() == loop.getHeader() &&
                 match(counter.getIncomingValueForBlock(loop.getLoopLatch()),
                       m_c_Add(m_Specific(&counter), m_Value(step))) &&
                 loop.isLoopInvariant(step)
             ? step
             : nullptr;
}

Instruction *withoutConstantOffset(Value *pointer) {
  for (auto *step = dyn_cast<GetElementPtrInst>(pointer); step && step->hasAllConstantIndices();
       step = dyn_cast<GetElementPtrInst>(pointer))
    pointer = step->getPointerOperand();
  return dyn_cast<GetElementPtrInst>(pointer);
}

/// Whether the first iteration's value can be computed before the loop.
bool dependsOnlyOn(const Value *value, const PHINode &counter, const Loop &loop, unsigned depth = 0) {
  if (value == &counter || loop.isLoopInvariant(value))
    return true;
  const auto *instruction = cast<Instruction>(value);
  return depth < 16 && isa<GetElementPtrInst, BinaryOperator, CastInst>(instruction) &&
         !instruction->isIntDivRem() &&
         all_of(
             instruction->operand_values(),
             [&](const Value *operand) { return dependsOnlyOn(operand, counter, loop, depth + 1); });
}

std::optional<StridedAddress> findStridedAddress(Instruction &access, Loop &loop,
                                                 analysis::AddressTerms &terms) {
  StridedAddress strided{.loop = &loop,
                         .address = withoutConstantOffset(analysis::addressOperand(access)->get())};
  if (!strided.address || !loop.contains(strided.address))
    return std::nullopt;
  for (const auto &[product, multiple] : terms.decompose(access).terms) {
    SmallVector<Factor, 2> others;
    SmallVector<Factor, 2> varying;
    for (const Factor &factor : terms.factorsOf(product))
      (loop.isLoopInvariant(factor.value) ? others : varying).push_back(factor);
    if (varying.empty())
      continue;
    if (strided.counter || varying.size() > 1 || !isa<PHINode>(varying[0].value))
      return std::nullopt;
    strided.counter = cast<PHINode>(varying[0].value);
    strided.counterIsUnsigned = varying[0].isUnsigned;
    strided.others = others;
    strided.isNarrow = product.isNarrow;
    strided.multiple = static_cast<int64_t>(multiple);
  }
  if (!strided.counter || !dependsOnlyOn(strided.address, *strided.counter, loop))
    return std::nullopt;
  strided.step = stepOf(*strided.counter, loop);
  return strided.step ? std::optional(strided) : std::nullopt;
}

/// Whether stepping gives the same addresses. A 32-bit counter that is extended must not wrap, unless the
/// extension is only of a product of it.
bool isExact(const StridedAddress &strided, ScalarEvolution &evolution) {
  if (!strided.counter->getType()->isIntegerTy(32))
    return strided.counter->getType()->isIntegerTy(64);
  if (strided.isNarrow ||
      strided.address->getDataLayout().getIndexTypeSizeInBits(strided.address->getType()) == 32)
    return true;
  const auto *values = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(strided.counter));
  return values && (strided.counterIsUnsigned ? values->hasNoUnsignedWrap() : values->hasNoSignedWrap());
}

bool isProfitable(const StridedAddress &strided) {
  const bool isShort =
      strided.address->getDataLayout().getIndexTypeSizeInBits(strided.address->getType()) == 32;
  const bool stepsInOne =
      isShort || strided.usesCounter() || strided.isNarrow ||
      (strided.others.size() + !isa<Constant>(strided.step) == 1 &&
       !analysis::isWide(strided.others.empty() ? strided.step : strided.others[0].value));
  // Threads that stride over an array together often take only one step, which would then be wasted.
  const unsigned margin = isa<Constant>(strided.step) || !strided.loop->isOutermost() ? 0 : 1;
  return costOf(strided.address, *strided.loop) > (stepsInOne ? 1 : 2) + margin;
}

Value *inFirstIteration(Value *value, const StridedAddress &strided, IRBuilder<> &builder,
                        DenseMap<Value *, Value *> &made) {
  if (value == strided.counter)
    return strided.counter->getIncomingValueForBlock(builder.GetInsertBlock());
  if (strided.loop->isLoopInvariant(value))
    return value;
  if (Value *known = made.lookup(value))
    return known;
  Instruction *copy = cast<Instruction>(value)->clone();
  for (Use &operand : copy->operands())
    operand.set(inFirstIteration(operand, strided, builder, made));
  builder.Insert(copy);
  Value *simpler = simplifyInstruction(copy, copy->getDataLayout());
  if (simpler)
    copy->eraseFromParent();
  return made[value] = simpler ? simpler : copy;
}

Value *rewrite(const StridedAddress &strided) {
  IRBuilder<> before(strided.loop->getLoopPreheader()->getTerminator());
  DenseMap<Value *, Value *> made;
  Value *first = inFirstIteration(strided.address, strided, before, made);
  if (strided.usesCounter()) {
    Value *start = inFirstIteration(strided.counter, strided, before, made);
    Value *base = analysis::AddressTerms::advance(before, first, {{start, strided.counterIsUnsigned}}, false,
                                                  -strided.multiple);
    IRBuilder<> builder(strided.address);
    return analysis::AddressTerms::advance(builder, base, {{strided.counter, strided.counterIsUnsigned}},
                                           false, strided.multiple);
  }

  auto stride = strided.others;
  int64_t multiple = strided.multiple;
  if (const auto *step = dyn_cast<ConstantInt>(strided.step); step && !strided.counterIsUnsigned)
    multiple = static_cast<int64_t>(static_cast<uint64_t>(multiple) * step->getSExtValue());
  else
    stride.push_back({strided.step, strided.counterIsUnsigned});
  PHINode *pointer = PHINode::Create(first->getType(), 2, "", strided.loop->getHeader()->begin());
  IRBuilder<> latch(strided.loop->getLoopLatch()->getTerminator());
  pointer->addIncoming(first, before.GetInsertBlock());
  pointer->addIncoming(analysis::AddressTerms::advance(latch, pointer, stride, strided.isNarrow, multiple),
                       latch.GetInsertBlock());
  return pointer;
}

} // namespace

bool stepAddresses(Function &function, FunctionAnalysisManager &analyses) {
  analysis::ValueRanges ranges(function, analyses);
  analysis::AddressTerms terms(ranges);
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);

  SmallVector<StridedAddress> candidates;
  SmallPtrSet<Value *, 16> stepped;
  const auto followsStepped = [&](Value *pointer) {
    while (isa<GetElementPtrInst>(pointer) && !stepped.contains(pointer))
      pointer = cast<GetElementPtrInst>(pointer)->getPointerOperand();
    return stepped.contains(pointer);
  };
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && loop->isLoopSimplifyForm())
      for (BasicBlock *block : loop->blocks())
        for (Instruction &access : *block) {
          const Use *address = analysis::addressOperand(access);
          if (!address || !dominators.dominates(block, loop->getLoopLatch()) || followsStepped(*address))
            continue;
          if (const auto strided = findStridedAddress(access, *loop, terms);
              strided && isExact(*strided, evolution) && isProfitable(*strided) &&
              DebugCounter::shouldExecute(StepCounter)) {
            candidates.push_back(*strided);
            stepped.insert(strided->address);
          }
        }

  // All are made before any is used, as one address may be computed from another.
  const auto replacements = map_to_vector(candidates, rewrite);
  SmallVector<WeakTrackingVH> unused;
  for (const auto &[strided, replacement] : zip_equal(candidates, replacements)) {
    strided.address->replaceAllUsesWith(replacement);
    unused.push_back(strided.address);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
  return !candidates.empty();
}

} // namespace hone::optimize
