// Before:  loop: %q = udiv %n, %d        After:  %m = about 2^32 / %d, from a floating-point estimate
//                                                loop: %q = mulhi(%n, %m), and 1 more if %n - %q * %d >= %d
//
// A GPU has no integer divider. ptxas also multiplies by a reciprocal, but corrects each quotient twice and
// knows nothing of signs. Once is enough if n * (2^32 / d - m) <= 2^32.
//
// The estimate m0 is below x = 2^32 / d by at most x * 2^-21 + 1: the conversion rounds up, rcp.approx is
// good to one unit in the last place, and two more are taken off. Newton's step leaves m below x by less than
// 1 + (x - m0)^2 / x, which is under 2. That suffices for n <= 2^31, and so for all signed divisions. For
// larger n, one correction of m brings it within 1.

#include "compiler/analysis/value_ranges.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

DEBUG_COUNTER(ReciprocalCounter, "hone-reciprocal", "Gates each expanded division");

namespace hone::optimize {
namespace {

struct Division {
  BinaryOperator *instruction;
  bool isSigned;
  bool dividendIsSmall; // Below 2^31, so not negative either.
  bool divisorIsSmall;
  bool divisorMayBeZero;
};

/// What all divisions by one value share.
struct Reciprocal {
  Value *magnitude;
  Value *negated;
  Instruction *multiplier;
  /// The multiplier, corrected to serve every unsigned dividend.
  Value *exactMultiplier;
  /// All ones if the divisor is zero, which is then the hardware's result.
  Value *zeroMask;
};

Value *magnitudeOf(IRBuilder<> &builder, Value *value) {
  return builder.CreateBinaryIntrinsic(Intrinsic::abs, value, /*IntMinIsPoison=*/builder.getFalse());
}

Value *highProduct(IRBuilder<> &builder, Value *left, Value *right) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_mulhi_ui, {left, right});
}

Value *incrementIf(IRBuilder<> &builder, Value *condition, Value *value) {
  return builder.CreateSelect(condition, builder.CreateAdd(value, builder.getInt32(1)), value);
}

Reciprocal makeReciprocal(Instruction &place, Value *divisor, bool mayBeNegative) {
  // Added to a float's bits: times 2^32, less two units in the last place.
  constexpr uint32_t scaleDown = (32U << 23) - 2;
  IRBuilder<> builder(&place);
  Value *magnitude = mayBeNegative ? magnitudeOf(builder, divisor) : divisor;
  Value *negated = builder.CreateNeg(magnitude);
  Value *inverse = builder.CreateIntrinsic(Intrinsic::nvvm_rcp_approx_ftz_f,
                                           {builder.CreateIntrinsic(Intrinsic::nvvm_ui2f_rp, {magnitude})});
  Value *bits =
      builder.CreateAdd(builder.CreateBitCast(inverse, divisor->getType()), builder.getInt32(scaleDown));
  Value *estimate =
      builder.CreateIntrinsic(Intrinsic::nvvm_f2ui_rz_ftz, {builder.CreateBitCast(bits, inverse->getType())});
  Value *multiplier =
      builder.CreateAdd(estimate, highProduct(builder, estimate, builder.CreateMul(estimate, negated)));
  Value *isShort = builder.CreateICmpUGT(builder.CreateMul(multiplier, negated), magnitude);
  return {magnitude, negated, cast<Instruction>(multiplier), incrementIf(builder, isShort, multiplier),
          builder.CreateSExt(builder.CreateIsNull(divisor), divisor->getType())};
}

Value *expand(const Division &division, const Reciprocal &reciprocal) {
  BinaryOperator &instruction = *division.instruction;
  IRBuilder<> builder(&instruction);
  Value *dividend = instruction.getOperand(0);
  Value *divisor = instruction.getOperand(1);
  Value *sign = division.isSigned && !division.dividendIsSmall ? dividend : nullptr;
  Value *magnitude = sign ? magnitudeOf(builder, dividend) : dividend;
  const bool isSmall = division.isSigned || division.dividendIsSmall;
  Value *quotient =
      highProduct(builder, magnitude, isSmall ? reciprocal.multiplier : reciprocal.exactMultiplier);
  Value *rest = builder.CreateAdd(builder.CreateMul(quotient, reciprocal.negated), magnitude);

  Value *result = nullptr;
  if (instruction.getOpcode() == Instruction::UDiv || instruction.getOpcode() == Instruction::SDiv) {
    result = incrementIf(builder, builder.CreateICmpUGE(rest, reciprocal.magnitude), quotient);
    if (division.isSigned && !division.divisorIsSmall)
      sign = sign ? builder.CreateXor(sign, divisor) : divisor;
  } else {
    result =
        builder.CreateBinaryIntrinsic(Intrinsic::umin, rest, builder.CreateAdd(rest, reciprocal.negated));
  }
  if (sign)
    result = builder.CreateSelect(builder.CreateIsNeg(sign), builder.CreateNeg(result), result);
  return division.divisorMayBeZero ? builder.CreateOr(result, reciprocal.zeroMask) : result;
}

/// Where the reciprocal is computed: before the outermost loop in which the divisor stays the same.
Instruction &placeForReciprocal(BinaryOperator &division, const LoopInfo &loops) {
  Instruction *place = &division;
  for (const Loop *loop = loops.getLoopFor(division.getParent());
       loop && loop->isLoopInvariant(division.getOperand(1)) && loop->getLoopPredecessor();
       loop = loop->getParentLoop())
    place = loop->getLoopPredecessor()->getTerminator();
  return *place;
}

SmallVector<Division> findDivisions(Function &function, FunctionAnalysisManager &analyses) {
  analysis::ValueRanges ranges(function, analyses);
  SmallVector<Division> divisions;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block)
      if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy(32) &&
          !isa<Constant>(instruction.getOperand(1)) && DebugCounter::shouldExecute(ReciprocalCounter)) {
        const ConstantRange divisor = ranges.at(instruction.getOperand(1), &instruction);
        const unsigned opcode = instruction.getOpcode();
        divisions.push_back({cast<BinaryOperator>(&instruction),
                             opcode == Instruction::SDiv || opcode == Instruction::SRem,
                             ranges.at(instruction.getOperand(0), &instruction).isAllNonNegative(),
                             divisor.isAllNonNegative(), divisor.contains(APInt(32, 0))});
      }
  return divisions;
}

} // namespace

bool divideByReciprocal(Function &function, FunctionAnalysisManager &analyses) {
  SmallVector<Division> divisions = findDivisions(function, analyses);
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  DenseMap<Value *, unsigned> uses;
  for (const Division &division : divisions)
    ++uses[division.instruction->getOperand(1)];
  // For one division of any unsigned dividend, ptxas's own sequence is as short.
  erase_if(divisions, [&](const Division &division) {
    return !division.isSigned && !division.dividendIsSmall &&
           uses[division.instruction->getOperand(1)] == 1 &&
           &placeForReciprocal(*division.instruction, loops) == division.instruction;
  });

  DenseMap<std::pair<Value *, unsigned>, SmallVector<Reciprocal, 1>> reciprocals;
  SmallVector<WeakTrackingVH> maybeUnused;
  for (const Division &division : divisions) {
    BinaryOperator &instruction = *division.instruction;
    Value *divisor = instruction.getOperand(1);
    const bool mayBeNegative = division.isSigned && !division.divisorIsSmall;
    SmallVector<Reciprocal, 1> &known = reciprocals[{divisor, mayBeNegative}];
    const auto *reciprocal = find_if(
        known, [&](const Reciprocal &made) { return dominators.dominates(made.multiplier, &instruction); });
    if (reciprocal == known.end()) {
      reciprocal =
          &known.emplace_back(makeReciprocal(placeForReciprocal(instruction, loops), divisor, mayBeNegative));
      maybeUnused.append({reciprocal->exactMultiplier, reciprocal->zeroMask});
    }
    instruction.replaceAllUsesWith(expand(division, *reciprocal));
    instruction.eraseFromParent();
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(maybeUnused);
  return !divisions.empty();
}

} // namespace hone::optimize
