// Before:  %w = sext i32 %i to i64                 After:  %o = mul.wide.s32 %i, 4
//          %p = getelementptr float, %a, %w                %p = getelementptr i8, %a, %o
//
// ptxas makes one instruction of a widening multiplication and the addition that takes it. The back end finds
// the former only if the extension is in the same block, and is not of a parameter or a loaded value.
// Otherwise the address takes three or four instructions, and the index two registers.

#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::optimize {
namespace {

/// A 32-bit value, extended and multiplied.
struct Scaled {
  Value *value;
  bool isSigned;
  int64_t scale;
};

std::optional<Scaled> asScaled(Value *index, const APInt &scale) {
  Value *inner = nullptr;
  const APInt *number = nullptr;
  if (index->getType()->isIntegerTy(32))
    return scale.isSignedIntN(32) ? std::optional(Scaled{index, true, scale.getSExtValue()}) : std::nullopt;
  if (!index->getType()->isIntegerTy(64))
    return std::nullopt;
  if (match(index, m_Mul(m_Value(inner), m_APInt(number))))
    return asScaled(inner, scale * *number);
  if (match(index, m_Shl(m_Value(inner), m_APInt(number))))
    return asScaled(inner, scale.shl(*number));
  if (match(index, m_Neg(m_Value(inner))))
    return asScaled(inner, -scale);
  if (!match(index, m_ZExtOrSExt(m_Value(inner))) || !inner->getType()->isIntegerTy(32) ||
      !scale.isSignedIntN(32))
    return std::nullopt;
  if (isa<ZExtInst>(index) && scale.isNonNegative())
    return Scaled{inner, false, scale.getSExtValue()};
  return match(index, m_SExtLike(m_Value())) ? asScaled(inner, scale) : std::nullopt;
}

Value *rebuild(GetElementPtrInst &address) {
  const DataLayout &layout = address.getDataLayout();
  SmallMapVector<Value *, APInt, 4> indices;
  APInt constant(64, 0);
  if (!address.getType()->isPointerTy() || layout.getIndexTypeSizeInBits(address.getType()) != 64 ||
      !address.collectOffset(layout, 64, indices, constant))
    return nullptr;
  // Two widening multiplications cost no more than the 64-bit sum of their operands alone.
  for (size_t next = 0; next < indices.size();) {
    const auto [index, scale] = indices.begin()[next];
    Value *left = nullptr;
    Value *right = nullptr;
    if (index->getType()->isIntegerTy(64) && match(index, m_OneUse(m_Add(m_Value(left), m_Value(right)))) &&
        asScaled(left, scale) && asScaled(right, scale)) {
      indices.erase(index);
      for (Value *part : {left, right})
        indices.try_emplace(part, 64, 0).first->second += scale;
    } else {
      ++next;
    }
  }
  const auto scales = [](const auto &index) {
    const auto scaled = asScaled(index.first, index.second);
    return scaled && scaled->scale != 1;
  };
  if (none_of(indices, scales))
    return nullptr;

  IRBuilder<> builder(&address);
  Value *pointer = address.getPointerOperand();
  for (const auto &[index, scale] : indices) {
    const auto scaled = asScaled(index, scale);
    Value *offset = scaled ? ir::createPurePtx(builder, builder.getInt64Ty(),
                                               Twine("mul.wide.") + (scaled->isSigned ? "s" : "u") +
                                                   "32 $0, $1, " + Twine(scaled->scale) + ";",
                                               "=l,r", {scaled->value})
                           : builder.CreateMul(builder.CreateSExtOrTrunc(index, builder.getInt64Ty()),
                                               builder.getInt(scale));
    pointer = builder.CreatePtrAdd(pointer, offset);
  }
  return constant.isZero() ? pointer : builder.CreatePtrAdd(pointer, builder.getInt(constant));
}

} // namespace

bool scaleIndices(Function &function, FunctionAnalysisManager &) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &instruction : instructions(function))
    if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
      if (Value *rebuilt = rebuild(*address)) {
        address->replaceAllUsesWith(rebuilt);
        replaced.push_back(address);
      }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

} // namespace hone::optimize
