// Before:  %i = or disjoint (shl %block, 8), %thread        After:  %i = add (shl %block, 8), %thread
//          %r = urem i16 (trunc nuw %i), 24                         %r = urem i32 %i, 24
//
// Where it knows small ranges, LLVM prefers forms that are dearer on a GPU. A shift and an addition are one
// instruction, but a shift and an `or` are two; registers have 32 bits, so narrower arithmetic needs masking.
// This runs last, or LLVM would change them back.

#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::optimize {
namespace {

bool isNarrow(const Type *type) { return type->isIntegerTy(8) || type->isIntegerTy(16); }

/// The 32-bit value that `value` is a lossless truncation of, if there is one.
Value *widerSource(Value *value) {
  Value *source = nullptr;
  return match(value, m_NUWTrunc(m_Value(source))) && source->getType()->isIntegerTy(32) ? source : nullptr;
}

Value *widen(IRBuilder<> &builder, Value *value) {
  Value *source = widerSource(value);
  return source ? source : builder.CreateZExt(value, builder.getInt32Ty());
}

/// Rewrites `(c ? -x : x) + y` as `fma(c ? -1 : 1, x, y)`, which LLVM had turned into the former. Where c
/// serves many sums, the factor is chosen once, and each sum is one instruction with the same result.
Value *sumWithSign(IRBuilder<> &builder, Instruction &sum) {
  Value *condition = nullptr;
  Value *value = nullptr;
  Value *addend = nullptr;
  const auto choice = [&](auto first, auto second) {
    return match(&sum, m_c_FAdd(m_OneUse(m_Select(m_Value(condition), first, second)), m_Value(addend)));
  };
  const bool negates = choice(m_FNeg(m_Value(value)), m_Deferred(value));
  if ((!negates && !choice(m_Value(value), m_FNeg(m_Deferred(value)))) || condition->hasOneUse() ||
      !(sum.getType()->isFloatTy() || sum.getType()->isDoubleTy()))
    return nullptr;
  const double sign = negates ? -1 : 1;
  return builder.CreateFMA(builder.CreateSelect(condition, ConstantFP::get(sum.getType(), sign),
                                                ConstantFP::get(sum.getType(), -sign)),
                           value, addend);
}

/// Rewrites `(p + i * s) + j * t` as `p + (i * s + j * t)`. A 64-bit product is added for nothing, but each
/// step of a pointer is scaled by itself.
Value *sumOfProducts(IRBuilder<> &builder, GetElementPtrInst &address) {
  const auto stepsByProduct = [&](const GetElementPtrInst *step) {
    return step && step->getNumIndices() == 1 && step->getParent() == address.getParent() &&
           step->getSourceElementType() == address.getSourceElementType() &&
           step->getOperand(1)->getType()->isIntegerTy(64) &&
           match(step->getOperand(1), m_CombineOr(m_Mul(m_Value(), m_Unless(m_Constant())),
                                                  m_Add(m_Mul(m_Value(), m_Value()), m_Value())));
  };
  auto *first = dyn_cast<GetElementPtrInst>(address.getPointerOperand());
  if (!stepsByProduct(&address) || !stepsByProduct(first) || !first->hasOneUse())
    return nullptr;
  return builder.CreateGEP(address.getSourceElementType(), first->getPointerOperand(),
                           builder.CreateAdd(address.getOperand(1), first->getOperand(1)));
}

/// Rewrites `low | high << 16` as a pair, which ptxas can have the conversions of both write at once.
Value *pairOfHalves(IRBuilder<> &builder, Instruction &word) {
  Value *low = nullptr;
  Value *high = nullptr;
  if (!word.getType()->isIntegerTy(32) ||
      !match(&word, m_c_Or(m_ZExt(m_Value(low)), m_Shl(m_ZExt(m_Value(high)), m_SpecificInt(16)))) ||
      !low->getType()->isIntegerTy(16) || !high->getType()->isIntegerTy(16))
    return nullptr;
  return ir::createPurePtx(builder, word.getType(), "mov.b32 $0, {$1, $2};", "=r,h,h", {low, high});
}

Value *preferredForm(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  if (instruction.getOpcode() == Instruction::FAdd)
    return sumWithSign(builder, instruction);
  if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return sumOfProducts(builder, *address);
  if (Value *pair = pairOfHalves(builder, instruction))
    return pair;
  Value *left = nullptr;
  Value *right = nullptr;
  if (match(&instruction, m_DisjointOr(m_Value(left), m_Value(right))) &&
      !instruction.getType()->isIntOrIntVectorTy(1))
    return builder.CreateAdd(left, right, "", /*HasNUW=*/true, /*HasNSW=*/true);
  if (match(&instruction, m_ZExt(m_Value(left))) && isNarrow(left->getType()) && widerSource(left) &&
      instruction.getType()->getIntegerBitWidth() >= 32)
    return builder.CreateZExt(widerSource(left), instruction.getType());
  if (instruction.getNumOperands() != 2 || !isNarrow(instruction.getOperand(0)->getType()))
    return nullptr;

  left = instruction.getOperand(0);
  right = instruction.getOperand(1);
  if (auto *comparison = dyn_cast<ICmpInst>(&instruction);
      comparison && !comparison->isSigned() && widerSource(left))
    return builder.CreateICmp(comparison->getPredicate(), widen(builder, left), widen(builder, right));
  const unsigned opcode = instruction.getOpcode();
  const bool cannotWrap = isa<OverflowingBinaryOperator>(instruction) && instruction.hasNoUnsignedWrap();
  if (opcode == Instruction::UDiv || opcode == Instruction::URem ||
      (widerSource(left) && (cannotWrap || opcode == Instruction::LShr || opcode == Instruction::And)))
    return builder.CreateTrunc(builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode),
                                                   widen(builder, left), widen(builder, right)),
                               instruction.getType(), "", /*IsNUW=*/true);
  return nullptr;
}

} // namespace

bool preferGpuForms(Function &function, FunctionAnalysisManager &) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &instruction : instructions(function)) {
    // With the thread's range, the back end would find the bits disjoint and make an `or` again.
    if (const auto shape = ir::shapeReadOf(&instruction);
        shape && shape->isIndex && shape->place.source == protocol::Place::Source::Block)
      cast<CallInst>(instruction).removeRetAttr(Attribute::Range);
    if (Value *preferred = preferredForm(instruction)) {
      instruction.replaceAllUsesWith(preferred);
      replaced.push_back(&instruction);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
  return true;
}

} // namespace hone::optimize
