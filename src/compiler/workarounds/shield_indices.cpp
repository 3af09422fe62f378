// Before:  %n = add i8 %x, 1; %i = sext i8 %n to i64              After:  %i = sext i8 (freeze %n) to i64
//          %m = add nuw i8 %y, 64; %j = zext i8 %m to i64                 %j = add (zext i8 %y to i64), 64
//
// LLVM 22 overlooks that an extended index may have wrapped when it splits off constants, reduces strength
// and merges neighbouring accesses (llvm-project pulls 183402, 221381 and 223500). So those passes see no
// arithmetic under an extension from 8 or 16 bits, and no constant under one from 32 bits that is large
// enough to wrap a real index. Each of them needs a run of this pass first, as others remove the freeze.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::workarounds {
namespace {

/// The width of the largest constant that may be split off an index. Times the 16 bytes of the widest access,
/// a larger one would not fit in 32 bits.
constexpr unsigned maxOffsetBits = 27;

SmallVector<CastInst *> extensionsInAddresses(Function &function) {
  SetVector<Value *> parts;
  for (Instruction &instruction : instructions(function))
    if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
      parts.insert_range(address->indices());
  SmallVector<CastInst *> extensions;
  for (size_t next = 0; next < parts.size(); ++next) {
    if (isa<SExtInst, ZExtInst>(parts[next]) && parts[next]->getType()->isIntegerTy())
      extensions.push_back(cast<CastInst>(parts[next]));
    if (isa<BinaryOperator, SExtInst, ZExtInst, TruncInst, SelectInst>(parts[next]))
      parts.insert_range(cast<User>(parts[next])->operand_values());
  }
  return extensions;
}

bool mayBeMiscompiled(Value *source) {
  const unsigned width = source->getType()->getIntegerBitWidth();
  if (width >= 32) {
    const APInt *offset = nullptr;
    return match(source, m_AddLike(m_Value(), m_APInt(offset))) && !offset->isSignedIntN(maxOffsetBits);
  }
  const auto *operation = dyn_cast<Instruction>(source);
  return width > 1 && operation &&
         (isa<OverflowingBinaryOperator, TruncInst, PHINode, SelectInst>(operation) ||
          is_contained({Instruction::Or, Instruction::Xor}, operation->getOpcode()));
}

/// Adds the constant of a narrow sum that cannot wrap after the extension, where the passes may have it.
bool widenSum(CastInst &extension) {
  Value *term = nullptr;
  ConstantInt *offset = nullptr;
  Value *sum = extension.getOperand(0);
  if (sum->getType()->getIntegerBitWidth() >= 32 ||
      !(isa<SExtInst>(extension) ? match(sum, m_NSWAddLike(m_Value(term), m_ConstantInt(offset)))
                                 : match(sum, m_NUWAddLike(m_Value(term), m_ConstantInt(offset)))))
    return false;
  extension.setOperand(0, term);
  extension.dropPoisonGeneratingFlags();
  IRBuilder<> builder(extension.getNextNode());
  Value *wide =
      builder.CreateAdd(&extension, builder.CreateCast(extension.getOpcode(), offset, extension.getType()),
                        "", /*HasNUW=*/isa<ZExtInst>(extension), /*HasNSW=*/true);
  extension.replaceUsesWithIf(wide, [&](const Use &use) { return use.getUser() != wide; });
  return true;
}

} // namespace

bool shieldIndices(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (CastInst *extension : extensionsInAddresses(function)) {
    changed |= widenSum(*extension);
    if (Use &source = extension->getOperandUse(0); mayBeMiscompiled(source)) {
      source.set(IRBuilder<>(extension).CreateFreeze(source));
      changed = true;
    }
  }
  return changed;
}

} // namespace hone::workarounds
