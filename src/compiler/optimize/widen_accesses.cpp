// Before:  memcpy(align 16 %to, align 16 %from, 16)        After:  store (load <4 x i32> %from), %to
//
// The back end copies in words of at most 64 bits, and through neither the read-only path nor the knowledge
// of alias analysis. Like nvcc, this reads all before it writes any, so that the loads are in flight
// together.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {
namespace {

constexpr uint64_t widestAccess = 16;
constexpr uint64_t maxAccesses = 32;

Type *wordOf(IRBuilder<> &builder, uint64_t bytes) {
  return bytes <= 4 ? static_cast<Type *>(builder.getIntNTy(bytes * 8))
                    : FixedVectorType::get(builder.getInt32Ty(), bytes / 4);
}

bool expand(MemIntrinsic &operation) {
  const auto *length = dyn_cast<ConstantInt>(operation.getLength());
  const auto *copy = dyn_cast<MemTransferInst>(&operation);
  const auto *fill = copy ? nullptr : dyn_cast<ConstantInt>(operation.getArgOperand(1));
  const Align to = operation.getDestAlign().valueOrOne();
  const Align from = copy ? copy->getSourceAlign().valueOrOne() : to;
  const uint64_t width = std::min({to.value(), from.value(), widestAccess});
  if (!length || (!copy && !fill) || operation.isVolatile() || length->getValue().ugt(width * maxAccesses))
    return false;

  IRBuilder<> builder(&operation);
  const auto at = [&](Value *pointer, uint64_t offset) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), pointer, offset);
  };
  SmallVector<std::pair<uint64_t, Value *>> words;
  for (uint64_t offset = 0; offset < length->getZExtValue();) {
    const uint64_t bytes = std::min(width, bit_floor(length->getZExtValue() - offset));
    Type *type = wordOf(builder, bytes);
    if (copy)
      words.emplace_back(offset, builder.CreateAlignedLoad(type, at(copy->getRawSource(), offset),
                                                           commonAlignment(from, offset)));
    else
      words.emplace_back(
          offset, ConstantInt::get(type, APInt::getSplat(type->getScalarSizeInBits(), fill->getValue())));
    offset += bytes;
  }
  for (const auto &[offset, word] : words)
    builder.CreateAlignedStore(word, at(operation.getRawDest(), offset), commonAlignment(to, offset));
  operation.eraseFromParent();
  return true;
}

} // namespace

bool widenAccesses(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  // An array that stays on the stack can be accessed in wide words too.
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *array = dyn_cast<AllocaInst>(&instruction); array && array->getAlign() < widestAccess)
      if (const auto size = array->getAllocationSize(function.getDataLayout());
          size && size->isKnownMultipleOf(widestAccess)) {
        array->setAlignment(Align(widestAccess));
        changed = true;
      }
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *operation = dyn_cast<MemIntrinsic>(&instruction))
      changed |= expand(*operation);
  return changed;
}

} // namespace hone::optimize
