#include "dialect/lowering_steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Converts the top 64 significant bits and scales the result. Their last bit also tells whether any below
/// them is set, so there is only one rounding.
Value *unsignedToFloat(IRBuilder<> &builder, Value *integer, Type *type) {
  Type *wide = integer->getType(), *word = builder.getInt64Ty();
  Value *high = builder.CreateTrunc(builder.CreateLShr(integer, 64), word);
  Value *excess = builder.CreateSub(builder.getInt64(64),
                                    builder.CreateBinaryIntrinsic(Intrinsic::ctlz, high, builder.getFalse()));
  Value *shift = builder.CreateZExt(excess, wide), *top = builder.CreateLShr(integer, shift);
  Value *inexact = builder.CreateICmpNE(builder.CreateShl(top, shift), integer);
  Value *bits = builder.CreateOr(builder.CreateTrunc(top, word), builder.CreateZExt(inexact, word));
  Value *scale = builder.CreateBitCast(
      builder.CreateShl(builder.CreateAdd(excess, builder.getInt64(1023)), 52), builder.getDoubleTy());
  return builder.CreateFMul(builder.CreateUIToFP(bits, type), builder.CreateFPTrunc(scale, type));
}

Value *floatToUnsigned(IRBuilder<> &builder, Value *number, Type *wide) {
  Type *real = builder.getDoubleTy(), *word = builder.getInt64Ty();
  const auto truncate = [&](Value *value) {
    return builder.CreateIntrinsic(Intrinsic::fptoui_sat, {word, real}, {value});
  };
  number = builder.CreateFPExt(number, real);
  Value *high = truncate(builder.CreateFMul(number, ConstantFP::get(real, 0x1p-64)));
  Value *low = truncate(builder.CreateFSub(
      number, builder.CreateFMul(builder.CreateUIToFP(high, real), ConstantFP::get(real, 0x1p64))));
  return builder.CreateOr(builder.CreateShl(builder.CreateZExt(high, wide), 64),
                          builder.CreateZExt(low, wide));
}

Value *expand(IRBuilder<> &builder, unsigned opcode, Value *operand, Type *type) {
  switch (opcode) {
  case Instruction::UIToFP:
    return unsignedToFloat(builder, operand, type);
  case Instruction::FPToUI:
    return floatToUnsigned(builder, operand, type);
  case Instruction::SIToFP: {
    Value *size = unsignedToFloat(
        builder, builder.CreateBinaryIntrinsic(Intrinsic::abs, operand, builder.getFalse()), type);
    return builder.CreateSelect(builder.CreateIsNeg(operand), builder.CreateFNeg(size), size);
  }
  default: {
    Value *size = floatToUnsigned(builder, builder.CreateUnaryIntrinsic(Intrinsic::fabs, operand), type);
    return builder.CreateSelect(builder.CreateFCmpOLT(operand, ConstantFP::getZero(operand->getType())),
                                builder.CreateNeg(size), size);
  }
  }
}

/// The opcode of a conversion, also of the saturating call that Clang makes of each one to an integer.
unsigned conversionOpcode(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (call && call->getIntrinsicID() == Intrinsic::fptosi_sat)
    return Instruction::FPToSI;
  if (call && call->getIntrinsicID() == Intrinsic::fptoui_sat)
    return Instruction::FPToUI;
  return isa<SIToFPInst, UIToFPInst>(instruction) ? instruction.getOpcode() : 0;
}

bool isWideConversion(const Instruction &instruction) {
  if (conversionOpcode(instruction) == 0)
    return false;
  const auto joins = [](const Type *integer, const Type *real) {
    return integer->isIntegerTy(128) && (real->isFloatTy() || real->isDoubleTy());
  };
  const Type *from = instruction.getOperand(0)->getType(), *to = instruction.getType();
  return joins(from, to) || joins(to, from);
}

} // namespace

void lowerWideConversions(Module &device) {
  for (Function &function : device)
    for (Instruction &conversion : make_early_inc_range(instructions(function)))
      if (isWideConversion(conversion)) {
        IRBuilder<> builder(&conversion);
        conversion.replaceAllUsesWith(
            expand(builder, conversionOpcode(conversion), conversion.getOperand(0), conversion.getType()));
        conversion.eraseFromParent();
      }
}

} // namespace hone::dialect
