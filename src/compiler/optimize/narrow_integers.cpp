// Before:  %o = mul i64 %row, 500        After:  %n = mul nuw nsw i32 (trunc %row), 500
//                                                %o = zext nneg i32 %n to i64
//
// A GPU has 32-bit registers: a 64-bit addition is two instructions, a multiplication four, a division
// dozens. The low half of a sum or product depends only on the low halves of the operands, so it is enough
// that the result fits. For a division, shift or comparison the operands must.

#include "compiler/analysis/value_ranges.h"
#include "compiler/ir/sealed.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/DebugCounter.h>

using namespace llvm;

DEBUG_COUNTER(NarrowCounter, "hone-narrow", "Gates each narrowed instruction");

namespace hone::optimize {
namespace {

bool fits(Value *value, Instruction &context, analysis::ValueRanges &ranges) {
  return value->getType()->isIntegerTy(64) && ranges.at(value, &context).getActiveBits() < 32;
}

bool canNarrow(Instruction &instruction, analysis::ValueRanges &ranges) {
  const auto operandsFit = [&] {
    return fits(instruction.getOperand(0), instruction, ranges) &&
           fits(instruction.getOperand(1), instruction, ranges);
  };
  if (const auto sealed = ir::Sealed::match(&instruction))
    return sealed->isIntegerDivision() && operandsFit() &&
           !ranges.at(instruction.getOperand(1), &instruction).contains(APInt(64, 0));
  if (isa<ICmpInst>(instruction) || instruction.isIntDivRem())
    return operandsFit();
  if (instruction.isShift()) {
    const auto *amount = dyn_cast<ConstantInt>(instruction.getOperand(1));
    Value *widest = instruction.getOpcode() == Instruction::Shl ? &instruction : instruction.getOperand(0);
    return amount && amount->getValue().ult(32) && fits(widest, instruction, ranges);
  }
  return isa<BinaryOperator, PHINode, SelectInst>(instruction) && fits(&instruction, instruction, ranges);
}

Value *lowHalf(IRBuilder<> &builder, Value *value) {
  if (isa<ZExtInst, SExtInst>(value) && cast<CastInst>(value)->getSrcTy()->isIntegerTy(32))
    return cast<CastInst>(value)->getOperand(0);
  return builder.CreateTrunc(value, builder.getInt32Ty());
}

Value *narrowPhi(IRBuilder<> &builder, PHINode &phi) {
  PHINode *narrow = builder.CreatePHI(builder.getInt32Ty(), phi.getNumIncomingValues());
  for (BasicBlock *from : phi.blocks()) {
    // A switch may reach the block twice, and must bring the same value both times.
    builder.SetInsertPoint(from->getTerminator());
    const bool repeated = narrow->getBasicBlockIndex(from) >= 0;
    narrow->addIncoming(repeated ? narrow->getIncomingValueForBlock(from)
                                 : lowHalf(builder, phi.getIncomingValueForBlock(from)),
                        from);
  }
  builder.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
  return narrow;
}

Value *narrowed(IRBuilder<> &builder, Instruction &instruction) {
  if (auto *phi = dyn_cast<PHINode>(&instruction))
    return narrowPhi(builder, *phi);
  if (auto *select = dyn_cast<SelectInst>(&instruction))
    return builder.CreateSelect(select->getCondition(), lowHalf(builder, select->getTrueValue()),
                                lowHalf(builder, select->getFalseValue()));
  Value *left = lowHalf(builder, instruction.getOperand(0));
  Value *right = lowHalf(builder, instruction.getOperand(1));
  if (auto *comparison = dyn_cast<ICmpInst>(&instruction))
    return builder.CreateICmp(comparison->getPredicate(), left, right);
  const auto sealed = ir::Sealed::match(&instruction);
  return builder.CreateBinOp(
      static_cast<Instruction::BinaryOps>(sealed ? sealed->opcode() : instruction.getOpcode()), left, right);
}

} // namespace

bool narrowIntegers(Function &function, FunctionAnalysisManager &analyses) {
  analysis::ValueRanges ranges(function, analyses);
  SmallVector<Instruction *> chosen;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block)
      if (canNarrow(instruction, ranges) && DebugCounter::shouldExecute(NarrowCounter))
        chosen.push_back(&instruction);

  for (Instruction *instruction : chosen) {
    IRBuilder<> builder(instruction);
    Value *narrow = narrowed(builder, *instruction);
    instruction->replaceAllUsesWith(
        builder.CreateZExt(narrow, instruction->getType(), "", /*IsNonNeg=*/true));
    instruction->eraseFromParent();
  }
  return !chosen.empty();
}

} // namespace hone::optimize
