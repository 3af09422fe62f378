// Before:  %y = fmul float %x, %s        After:  %y = call @hone.sealed.fmul.float.float(%x, %s)
//
// When %s turns out to be 1, LLVM drops the multiplication, where the hardware would flush a denormal and
// replace a NaN. It folds a shift by 32 or a division by 0 to poison, and sin.approx with the host's libm.
// Constants appear at any point after folding a fact or unrolling, so these operations stay out of LLVM's
// sight until the last pass, in the generic kernel as in its variants. Shifts and divisions are sealed before
// the first simplification, or a division would already have told LLVM that its divisor is not 0.

#include "compiler/ir/sealed.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::numerics {
namespace {

bool isFloatIntrinsic(const IntrinsicInst &call) {
  const auto isFloat = [](const Value *value) { return value->getType()->isFPOrFPVectorTy(); };
  return call.doesNotAccessMemory() && !call.isConvergent() &&
         (isFloat(&call) || any_of(call.args(), isFloat)) &&
         !call.getCalledFunction()->getAttributes().hasAttrSomewhere(Attribute::ImmArg);
}

bool mayBeUndefined(const Instruction &instruction) {
  if (!instruction.isShift() && !instruction.isIntDivRem())
    return false;
  const APInt *right = nullptr;
  return PatternMatch::match(instruction.getOperand(1), PatternMatch::m_APInt(right))
             ? !ir::isDefinedFor(instruction.getOpcode(), *right)
             : !isa<Constant>(instruction.getOperand(1));
}

bool needsSeal(const Instruction &instruction) {
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return isFloatIntrinsic(*intrinsic);
  return mayBeUndefined(instruction) || isa<FPExtInst, FPTruncInst, FPToSIInst, FPToUIInst>(instruction) ||
         (isa<UnaryOperator, BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy());
}

/// Seals a saturating conversion as a plain one. The hardware's saturates by itself, at 32 bits or more, and
/// nvcc truncates that for narrower types.
void sealSaturatingConversion(IntrinsicInst &conversion) {
  IRBuilder<> builder(&conversion);
  Type *type = conversion.getType();
  Instruction *plain = builder.Insert(CastInst::Create(
      conversion.getIntrinsicID() == Intrinsic::fptosi_sat ? Instruction::FPToSI : Instruction::FPToUI,
      conversion.getArgOperand(0), type->getWithNewBitWidth(std::max(32U, type->getScalarSizeInBits()))));
  conversion.replaceAllUsesWith(builder.CreateTrunc(&ir::Sealed::seal(*plain).call(), type));
  conversion.eraseFromParent();
}

void sealExtreme(Instruction &choice, Intrinsic::ID extreme) {
  Instruction *call =
      CallInst::Create(Intrinsic::getOrInsertDeclaration(choice.getModule(), extreme, choice.getType()),
                       {choice.getOperand(1), choice.getOperand(2)});
  ReplaceInstWithInst(&choice, call);
  ir::Sealed::seal(*call);
}

} // namespace

bool sealIntegers(Function &function, FunctionAnalysisManager &) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (mayBeUndefined(instruction))
      ir::Sealed::seal(instruction);
  return true;
}

bool sealArithmetic(Function &function, FunctionAnalysisManager &) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    const Intrinsic::ID id = intrinsic ? intrinsic->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (id == Intrinsic::fmuladd)
      intrinsic->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(function.getParent(), Intrinsic::fma, instruction.getType()));
    if (id == Intrinsic::fptosi_sat || id == Intrinsic::fptoui_sat)
      sealSaturatingConversion(*intrinsic);
    else if (needsSeal(instruction))
      ir::Sealed::seal(instruction);
    else if (isa<FPMathOperator>(instruction))
      instruction.copyFastMathFlags(FastMathFlags());
  }
  // Only now are the flags gone, and the operands as opaque as they will be from here on.
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (const Intrinsic::ID extreme = ir::impliedExtreme(instruction))
      sealExtreme(instruction, extreme);
  return true;
}

} // namespace hone::numerics
