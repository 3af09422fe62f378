#include "compiler/analysis/value_ranges.h"

#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace hone::analysis {
namespace {

constexpr unsigned maxDepth = 6;

ConstantRange both(const ConstantRange &left, const ConstantRange &right) {
  return left.intersectWith(right, ConstantRange::Signed);
}

} // namespace

ValueRanges::ValueRanges(Function &function, FunctionAnalysisManager &analyses)
    : conditions_(analyses.getResult<LazyValueAnalysis>(function)),
      evolution_(analyses.getResult<ScalarEvolutionAnalysis>(function)) {}

ConstantRange ValueRanges::anywhere(Value *value) {
  const SCEV *expression = evolution_.getSCEV(value);
  return both(evolution_.getSignedRange(expression), evolution_.getUnsignedRange(expression));
}

ConstantRange ValueRanges::at(Value *value, Instruction *context) { return at(value, context, 0); }

ConstantRange ValueRanges::at(Value *value, Instruction *context, unsigned depth) {
  ConstantRange range = both(anywhere(value), conditions_.getConstantRange(value, context, false));
  if (depth == maxDepth || range.isSingleElement())
    return range;
  if (isa<SExtInst, ZExtInst, TruncInst>(value)) {
    auto *conversion = cast<CastInst>(value);
    ConstantRange source = at(conversion->getOperand(0), context, depth + 1);
    if (isa<ZExtInst>(conversion) && conversion->hasNonNeg())
      source = both(source, ConstantRange(APInt::getZero(source.getBitWidth()),
                                          APInt::getSignedMinValue(source.getBitWidth())));
    return both(range, source.castOp(conversion->getOpcode(), range.getBitWidth()));
  }
  auto *operation = dyn_cast<BinaryOperator>(value);
  if (!operation)
    return range;
  const ConstantRange left = at(operation->getOperand(0), context, depth + 1);
  const ConstantRange right = at(operation->getOperand(1), context, depth + 1);
  if (const auto *wrapping = dyn_cast<OverflowingBinaryOperator>(operation))
    return both(range, left.overflowingBinaryOp(operation->getOpcode(), right, wrapping->getNoWrapKind()));
  if (const auto *disjoint = dyn_cast<PossiblyDisjointInst>(operation); disjoint && disjoint->isDisjoint())
    range = both(range, left.add(right));
  return both(range, left.binaryOp(operation->getOpcode(), right));
}

ConstantRange ValueRanges::offsetAt(Value *pointer, Value *base, Instruction *context) {
  constexpr unsigned width = 64;
  pointer = pointer->stripPointerCasts();
  if (pointer == base)
    return {APInt(width, 0)};
  ConstantRange range = ConstantRange::getFull(width);
  if (pointer->getType() == base->getType())
    if (const SCEV *distance = evolution_.getMinusSCEV(evolution_.getSCEV(pointer), evolution_.getSCEV(base));
        !isa<SCEVCouldNotCompute>(distance))
      range = evolution_.getSignedRange(distance);

  auto *step = dyn_cast<GEPOperator>(pointer);
  SmallMapVector<Value *, APInt, 4> terms;
  APInt constant(width, 0);
  if (!step || !step->collectOffset(context->getDataLayout(), width, terms, constant))
    return range;
  ConstantRange sum = offsetAt(step->getPointerOperand(), base, context).add(constant);
  for (const auto &[index, scale] : terms)
    sum = sum.add(at(index, context).sextOrTrunc(width).multiply(scale));
  return both(range, sum);
}

} // namespace hone::analysis
