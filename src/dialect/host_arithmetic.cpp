// C++ leaves these results undefined, and LLVM may delete the code that uses them. With g++ they are what the
// x86 instruction gives, and programs rely on it.
//
// Before:  fptoui float %x to i32                   shl i32 %x, %n
// After:   trunc (freeze (fptosi float %x to i64))  shl i32 %x, (and %n, 31)
#include "dialect/lowering_steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Converts a floating-point number to an integer as g++'s code does. x86 converts only to signed integers of
/// 32 and 64 bits.
Value *convertAsGcc(Instruction &conversion) {
  IRBuilder<> builder(&conversion);
  Value *real = conversion.getOperand(0);
  Type *type = conversion.getType();
  const bool isUnsigned = isa<FPToUIInst>(conversion);
  const unsigned bits = type->getIntegerBitWidth();
  Value *result = builder.CreateFPToSI(real, builder.getIntNTy(bits + isUnsigned <= 32 ? 32 : 64));
  if (isUnsigned && bits == 64)
    result = builder.CreateSelect(builder.CreateFCmpOGE(real, ConstantFP::get(real->getType(), 0x1p63)),
                                  builder.CreateFPToUI(real, type), result);
  return builder.CreateTrunc(builder.CreateFreeze(result), type);
}

} // namespace

void defineHostArithmetic(Module &host) {
  for (Function &function : host)
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      const auto *type = dyn_cast<IntegerType>(instruction.getType());
      if (!type || type->getBitWidth() > 64)
        continue;
      if (isa<FPToSIInst, FPToUIInst>(instruction)) {
        instruction.replaceAllUsesWith(convertAsGcc(instruction));
        instruction.eraseFromParent();
      } else if (instruction.isShift() && !isa<Constant>(instruction.getOperand(1)) &&
                 (type->getBitWidth() == 32 || type->getBitWidth() == 64)) {
        instruction.setOperand(
            1, IRBuilder<>(&instruction).CreateAnd(instruction.getOperand(1), type->getBitWidth() - 1));
      }
    }
}

} // namespace hone::dialect
