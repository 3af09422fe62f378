// Before:  %q = udiv i32 %n, %d              After:  %e = call asm "mov.b32 $0, $1;"(%d)
//          %z = icmp eq i32 %d, 0                    %q = udiv i32 %n, %e
//                                                    %z = icmp eq i32 %d, 0
//
// Once a division is revealed, any simplification, the back end's included, may conclude that its divisor is
// not 0. So it divides by a copy, which ptxas removes.

#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::numerics {
namespace {

Value *createCopy(IRBuilder<> &builder, Value *value) {
  const unsigned width = value->getType()->getIntegerBitWidth();
  if (width != 16 && width != 32 && width != 64)
    return builder.CreateFreeze(value);
  return ir::createPurePtx(builder, value->getType(), "mov.b" + Twine(width) + " $0, $1;",
                           width == 16   ? "=h,h"
                           : width == 32 ? "=r,r"
                                         : "=l,l",
                           value);
}

} // namespace

bool hideDivisors(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &division : instructions(function))
    if (division.isIntDivRem() && division.getType()->isIntegerTy() &&
        !isa<Constant>(division.getOperand(1))) {
      IRBuilder<> builder(&division);
      division.setOperand(1, createCopy(builder, division.getOperand(1)));
      changed = true;
    }
  return changed;
}

} // namespace hone::numerics
