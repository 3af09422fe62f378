#include "compiler/transforms/loop_counters.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace hone::transforms {
namespace {

Value *expandBefore(const SCEV *value, const Loop &loop, ScalarEvolution &evolution) {
  return SCEVExpander(evolution, "").expandCodeFor(value, nullptr, loop.getLoopPreheader()->getTerminator());
}

} // namespace

bool isKnownBefore(const SCEV *value, const Loop &loop, ScalarEvolution &evolution) {
  return !isa<SCEVCouldNotCompute>(value) && evolution.getTypeSizeInBits(value->getType()) <= 64 &&
         SCEVExpander(evolution, "").isSafeToExpandAt(value, loop.getLoopPreheader()->getTerminator());
}

const SCEVAddRecExpr *counterOf(Value *value, const Loop &loop, ScalarEvolution &evolution) {
  const auto *counter =
      evolution.isSCEVable(value->getType()) ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(value)) : nullptr;
  return counter && counter->getLoop() == &loop && counter->isAffine() &&
                 isKnownBefore(counter->getOperand(1), loop, evolution)
             ? counter
             : nullptr;
}

Counter::Counter(PHINode &phi, const Loop &loop, ScalarEvolution &evolution)
    : start_(phi.getIncomingValueForBlock(loop.getLoopPreheader())) {
  const SCEVAddRecExpr &counter = *counterOf(&phi, loop, evolution);
  step_ = expandBefore(counter.getOperand(1), loop, evolution);
  rises_ = phi.getType()->isIntegerTy() && counter.hasNoSignedWrap() &&
           evolution.isKnownNonNegative(counter.getStart()) &&
           evolution.isKnownPositive(counter.getOperand(1));
}

Value *Counter::at(IRBuilderBase &builder, Value *trip, bool isMade) const {
  const bool fits = isMade && rises_;
  Value *distance =
      builder.CreateMul(builder.CreateZExtOrTrunc(trip, step_->getType()), step_, "", fits, fits);
  return start_->getType()->isPointerTy() ? builder.CreatePtrAdd(start_, distance)
                                          : builder.CreateAdd(start_, distance, "", fits, fits);
}

Value *createLastTrip(const SCEV *last, const Loop &loop, ScalarEvolution &evolution) {
  unsigned bits = evolution.getUnsignedRangeMax(last).getActiveBits();
  if (const auto *most = dyn_cast<SCEVConstant>(evolution.getConstantMaxBackedgeTakenCount(&loop));
      most && last == evolution.getBackedgeTakenCount(&loop))
    bits = std::min(bits, most->getAPInt().getActiveBits());
  Value *number = expandBefore(last, loop, evolution);
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  number = builder.CreateZExtOrTrunc(number, builder.getIntNTy(bits < 32 ? 32 : 64));
  // No loop runs that long.
  return bits < 63
             ? number
             : builder.CreateBinaryIntrinsic(Intrinsic::umin, number, builder.getInt64(uint64_t{1} << 62));
}

} // namespace hone::transforms
