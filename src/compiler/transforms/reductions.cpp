#include "compiler/transforms/reductions.h"

#include "compiler/analysis/atomics.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using enum AtomicRMWInst::BinOp;

AtomicRMWInst::BinOp operationOf(const Instruction &instruction) {
  if (const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction))
    return analysis::isOrderFree(*atomic) && !is_contained({Sub, UIncWrap, UDecWrap}, atomic->getOperation())
               ? atomic->getOperation()
               : BAD_BINOP;
  if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(&instruction))
    return extreme->isSigned() ? (extreme->isMin() ? Min : Max) : (extreme->isMin() ? UMin : UMax);
  switch (instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
    return Add;
  case Instruction::And:
    return And;
  case Instruction::Or:
    return Or;
  case Instruction::Xor:
    return Xor;
  default:
    return BAD_BINOP;
  }
}

} // namespace

std::optional<Reduction> Reduction::of(const Instruction &instruction) {
  Type *type = instruction.getType();
  const bool isNumber =
      type->isFloatTy() || type->isDoubleTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
  const AtomicRMWInst::BinOp operation = operationOf(instruction);
  return isNumber && operation != BAD_BINOP ? std::optional(Reduction{operation, type}) : std::nullopt;
}

Constant *Reduction::identity() const {
  switch (operation) {
  case FAdd:
    return ConstantFP::getNegativeZero(type);
  case And:
  case UMin:
    return Constant::getAllOnesValue(type);
  case Min:
    return ConstantInt::get(type, APInt::getSignedMaxValue(type->getIntegerBitWidth()));
  case Max:
    return ConstantInt::get(type, APInt::getSignedMinValue(type->getIntegerBitWidth()));
  default:
    return Constant::getNullValue(type);
  }
}

Value *Reduction::combine(IRBuilderBase &builder, Value *left, Value *right) const {
  return buildAtomicRMWValue(operation, builder, left, right);
}

Value *Reduction::combineLanes(IRBuilderBase &builder, Value *value, unsigned lanes, Value *mask) const {
  for (unsigned distance = lanes / 2; distance > 0; distance /= 2)
    value = combine(builder, value,
                    createShuffle(builder, Intrinsic::nvvm_shfl_sync_bfly_i32, mask, value, distance));
  return value;
}

void normalizeAtomics(Function &kernel) {
  for (Instruction &instruction : instructions(kernel)) {
    auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
    if (!atomic)
      continue;
    const AtomicRMWInst::BinOp operation = atomic->getOperation();
    if (operation == Sub)
      atomic->setOperand(1, IRBuilder<>(atomic).CreateNeg(atomic->getValOperand()));
    else if ((operation == UIncWrap || operation == UDecWrap) &&
             atomic->getValOperand() == Constant::getAllOnesValue(atomic->getType()))
      atomic->setOperand(1, ConstantInt::getSigned(atomic->getType(), operation == UIncWrap ? 1 : -1));
    else
      continue;
    atomic->setOperation(Add);
  }
}

Value *createShuffle(IRBuilderBase &builder, Intrinsic::ID shuffle, Value *mask, Value *value,
                     unsigned lane) {
  constexpr unsigned wordBits = 32, lastLane = 31;
  IntegerType *bits = builder.getIntNTy(value->getType()->getPrimitiveSizeInBits());
  Value *whole = builder.CreateBitCast(value, bits), *result = ConstantInt::get(bits, 0);
  for (unsigned shift = 0; shift < bits->getBitWidth(); shift += wordBits) {
    Value *word = builder.CreateIntrinsic(
        shuffle, {mask, builder.CreateZExtOrTrunc(builder.CreateLShr(whole, shift), builder.getInt32Ty()),
                  builder.getInt32(lane), builder.getInt32(lastLane)});
    result = builder.CreateOr(result, builder.CreateShl(builder.CreateZExtOrTrunc(word, bits), shift));
  }
  return builder.CreateBitCast(result, value->getType());
}

} // namespace hone::transforms
