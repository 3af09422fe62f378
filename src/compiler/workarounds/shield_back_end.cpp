// Before:  %s = shl nsw i32 %x, 31        After:  %s = shl i32 %x, 31
//
// Rewrites what LLVM 22's NVPTX back end is known to miscompile. A case that names the pull request of
// llvm-project that mends it can go once Hone requires a release with that.

#include "compiler/ir/address_spaces.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::workarounds {
namespace {

/// Drops `nsw` from a shift into the sign bit. Extended, a shift into the sign bit becomes a wide
/// multiplication by a negative number (200924).
void shieldSignShift(Instruction &instruction) {
  const unsigned width = instruction.getType()->getScalarSizeInBits();
  if (match(&instruction,
            m_CombineOr(m_NSWShl(m_Value(), m_SpecificInt(width - 1)), m_NSWMul(m_Value(), m_SignMask()))))
    instruction.setHasNoSignedWrap(false);
}

/// Masks the amount of a 64-bit shift that feeds a select. `n < 64 ? x << n : 0` becomes a bare shift, which
/// looks only at the low half of n (201165).
void shieldGuardedShift(Instruction &instruction) {
  if (instruction.isLogicalShift() && instruction.getType()->isIntegerTy(64) &&
      !isa<Constant>(instruction.getOperand(1)) && any_of(instruction.users(), IsaPred<SelectInst>))
    instruction.setOperand(1, IRBuilder<>(&instruction).CreateAnd(instruction.getOperand(1), 63));
}

/// Gives a memmove generic pointers. A move that needs a loop is dropped if its pointers are in different
/// spaces (200469).
void shieldMove(MemMoveInst &move) {
  constexpr uint64_t leastLoopBytes = 128;
  const auto *length = dyn_cast<ConstantInt>(move.getLength());
  if ((length && length->getValue().ult(leastLoopBytes)) ||
      (move.getDestAddressSpace() == move.getSourceAddressSpace() &&
       move.getDestAddressSpace() != ir::genericSpace))
    return;
  IRBuilder<> builder(&move);
  // The back end's inference of spaces does not look through a freeze.
  const auto generic = [&](Value *pointer) {
    return builder.CreateFreeze(builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(ir::genericSpace)));
  };
  Value *target = generic(move.getRawDest()), *source = generic(move.getRawSource());
  builder.CreateMemMove(target, move.getDestAlign(), source, move.getSourceAlign(), move.getLength(),
                        move.isVolatile());
  move.eraseFromParent();
}

/// Puts a select between a struct parameter and a comparison of its address. The back end breaks such a
/// comparison when it rewrites the parameter's uses for its own space, but leaves the uses alone if one is a
/// select.
void shieldComparedParameter(ICmpInst &comparison) {
  for (Use &operand : comparison.operands())
    if (const auto *parameter = dyn_cast<Argument>(getUnderlyingObject(operand, /*MaxLookup=*/0));
        parameter && parameter->hasByValAttr())
      operand = SelectInst::Create(ConstantInt::getTrue(comparison.getContext()), operand, operand, "",
                                   comparison.getIterator());
}

} // namespace

bool shieldBackEnd(Function &function, FunctionAnalysisManager &) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *move = dyn_cast<MemMoveInst>(&instruction)) {
      shieldMove(*move);
    } else if (auto *comparison = dyn_cast<ICmpInst>(&instruction)) {
      shieldComparedParameter(*comparison);
    } else {
      shieldSignShift(instruction);
      shieldGuardedShift(instruction);
    }
  return true;
}

} // namespace hone::workarounds
