// Before:  %l = call @hone.sealed.shl(%x, %n)              After:  %y = call @llvm.fshl(%x, %x, %n)
//          %r = call @hone.sealed.lshr(%x, 32 - %n)
//          %y = or %l, %r
//
// A rotation is one instruction, which LLVM cannot find in sealed shifts. It differs from them for amounts
// above 32, so the choice is made once for the generic kernel and its variants, and as nvcc makes it.

#include "compiler/ir/sealed.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::numerics {
namespace {

Value *createRotation(Instruction &join, unsigned leftSide) {
  const auto left = ir::Sealed::match(join.getOperand(leftSide));
  const auto right = ir::Sealed::match(join.getOperand(1 - leftSide));
  if (!left || !right || left->opcode() != Instruction::Shl || right->opcode() != Instruction::LShr ||
      left->call().getArgOperand(0) != right->call().getArgOperand(0))
    return nullptr;
  Value *value = left->call().getArgOperand(0);
  Value *up = left->call().getArgOperand(1), *down = right->call().getArgOperand(1);
  const bool rotatesLeft = match(down, m_Sub(m_SpecificInt(32), m_Specific(up)));
  if (!rotatesLeft && !match(up, m_Sub(m_SpecificInt(32), m_Specific(down))))
    return nullptr;
  return IRBuilder<>(&join).CreateIntrinsic(rotatesLeft ? Intrinsic::fshl : Intrinsic::fshr, join.getType(),
                                            {value, value, rotatesLeft ? up : down});
}

} // namespace

bool joinRotations(Function &function, FunctionAnalysisManager &) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &join : instructions(function))
    if (join.getOpcode() == Instruction::Or && join.getType()->isIntegerTy(32))
      for (const unsigned side : {0, 1})
        if (Value *rotation = createRotation(join, side)) {
          join.replaceAllUsesWith(rotation);
          replaced.push_back(&join);
        }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

} // namespace hone::numerics
