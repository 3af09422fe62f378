// Before:  %y = call @hone.sealed.fmul.float.float(%x, 1.0)
// After:   %z = load i32, ptr addrspace(4) @hone_zero
//          %y = fmul float %x, bitcast(xor(0x3f800000, %z))
//
// The back end and ptxas fold constants too. Neither can know what a variable holds, as the host may write
// it.

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/sealed.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::numerics {
namespace {

GlobalVariable &zeroVariable(Module &module) {
  constexpr StringLiteral name = "hone_zero$";
  if (GlobalVariable *existing = module.getNamedGlobal(name))
    return *existing;
  // An operand from the constant bank is free, but the program may have filled the bank itself.
  uint64_t used = 0;
  for (const GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == ir::constantSpace)
      used += module.getDataLayout().getTypeAllocSize(variable.getValueType());
  Type *type = Type::getInt32Ty(module.getContext());
  return *new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, ConstantInt::get(type, 0),
                             name, nullptr, GlobalValue::NotThreadLocal,
                             used < 32768 ? ir::constantSpace : ir::globalSpace,
                             /*isExternallyInitialized=*/true);
}

class Hider {
public:
  explicit Hider(Function &function) : function_(function) {}

  void hide(Use &operand) {
    Type *type = operand->getType();
    if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy())
      return;
    if (auto *constant = dyn_cast<Constant>(operand.get())) {
      // Once for each constant, so that a division and its remainder are still seen as a pair.
      Value *&hidden = constants_[{constant, operand.getOperandNo()}];
      if (!hidden)
        hidden = mix(operand, zero()->getNextNode());
      operand.set(hidden);
    } else {
      operand.set(mix(operand, cast<Instruction>(operand.getUser())));
    }
  }

private:
  Value *mix(Use &value, Instruction *before) {
    Type *type = value->getType();
    IRBuilder<> builder(before);
    Type *bits = builder.getIntNTy(type->getPrimitiveSizeInBits());
    // Each operand has a zero of its own, or 0 / 0 would look like x / x. An odd factor reveals no bit.
    Value *own = builder.CreateMul(zero(), builder.getInt32(2 * value.getOperandNo() + 1));
    // All words are mixed, or ptxas would still know the half of a double that holds its exponent.
    Value *mask = builder.CreateZExtOrTrunc(own, bits);
    if (bits->getIntegerBitWidth() == 64)
      mask = builder.CreateOr(mask, builder.CreateShl(mask, 32));
    return builder.CreateBitCast(builder.CreateXor(builder.CreateBitCast(value, bits), mask), type);
  }

  Instruction *zero() {
    if (!zero_) {
      IRBuilder<> builder(&*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      zero_ = builder.CreateLoad(builder.getInt32Ty(), &zeroVariable(*function_.getParent()));
    }
    return zero_;
  }

  Function &function_;
  Instruction *zero_ = nullptr;
  DenseMap<std::pair<Constant *, unsigned>, Value *> constants_;
};

/// The values that stay unknown to ptxas however far it unrolls.
class RunTimeValues {
public:
  explicit RunTimeValues(Function &function) {
    SmallVector<const Value *> pending;
    for (const Argument &argument : function.args())
      pending.push_back(&argument);
    for (const Instruction &instruction : instructions(function))
      if (instruction.mayReadFromMemory() ||
          (isa<CallInst>(instruction) && instruction.getNumOperands() == 1))
        pending.push_back(&instruction);
    while (!pending.empty()) {
      const Value *value = pending.pop_back_val();
      if (values_.insert(value).second)
        pending.append(value->user_begin(), value->user_end());
    }
  }

  /// Whether ptxas may find a constant for the value. That includes a choice between constants, as its user
  /// may be duplicated into the arms.
  bool mayFold(const Value *value) const {
    const auto *choice = dyn_cast<Instruction>(value);
    return !values_.contains(value) ||
           (isa_and_nonnull<PHINode, SelectInst>(choice) && any_of(choice->operands(), IsaPred<ConstantFP>));
  }

private:
  SmallPtrSet<const Value *, 32> values_;
};

/// Whether the operation would be dropped, or folded to other bits, if this operand were seen.
bool enablesFolding(const ir::Sealed &operation, const Use &operand) {
  // The back end merges a conversion and its inverse, and forgets to saturate.
  if (isa<SIToFPInst, UIToFPInst>(operand.get()))
    return operation.opcode() == Instruction::FPToSI || operation.opcode() == Instruction::FPToUI;
  const APFloat *number = nullptr;
  if (!match(operand.get(), m_APFloat(number)))
    return false;
  const StringRef name = operation.intrinsic();
  if (number->isNaN() || number->isDenormal() || (name.contains(".copysign.") && operand.getOperandNo() == 1))
    return true;
  if (name.contains(".fma."))
    return number->isNegZero() && operand.getOperandNo() == 2;
  const bool isOne = abs(*number).isExactlyValue(1.0);
  const unsigned opcode = operation.opcode();
  if (opcode == Instruction::FMul || name.contains(".mul."))
    return isOne;
  if (opcode == Instruction::FDiv || name.contains(".div."))
    return isOne && operand.getOperandNo() == 1;
  if (opcode == Instruction::FAdd || name.contains(".add."))
    return number->isNegZero();
  if (opcode == Instruction::FSub)
    return operand.getOperandNo() == 0 ? number->isNegZero() : number->isPosZero();
  return number->isInfinity() && (name.contains("min") || name.contains("max"));
}

/// Replaces a sealed shift by code with PTX's meaning. PTX defines a shift by the width or more, which in
/// LLVM is poison, and shifts nothing narrower than 16 bits.
void revealShift(const ir::Sealed &shift) {
  CallInst &call = shift.call();
  IRBuilder<InstSimplifyFolder> builder(call.getContext(), InstSimplifyFolder(call.getDataLayout()));
  builder.SetInsertPoint(&call);
  Type *type = call.getType();
  Value *value = call.getArgOperand(0);
  Value *amount = call.getArgOperand(1);
  const unsigned width = type->getScalarSizeInBits();
  const auto opcode = static_cast<Instruction::BinaryOps>(shift.opcode());
  Value *result = nullptr;
  if (!isa<Constant>(amount) && type->isIntegerTy() && is_contained({16U, 32U, 64U}, width)) {
    const StringRef mnemonic = opcode == Instruction::Shl    ? "shl.b"
                               : opcode == Instruction::LShr ? "shr.u"
                                                             : "shr.s";
    const StringRef registers = width == 16 ? "=h,h,r" : width == 32 ? "=r,r,r" : "=l,l,r";
    result = ir::createPurePtx(builder, type, mnemonic + Twine(width) + " $0, $1, $2;", registers,
                               {value, builder.CreateZExtOrTrunc(amount, builder.getInt32Ty())});
  } else {
    if (width > 32)
      amount = builder.CreateAnd(amount, 0xffffffff);
    Value *beyond =
        opcode == Instruction::AShr ? builder.CreateAShr(value, width - 1) : Constant::getNullValue(type);
    result = builder.CreateSelect(builder.CreateICmpULT(amount, ConstantInt::get(type, width)),
                                  builder.CreateBinOp(opcode, value, amount), beyond);
  }
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

/// Whether this is a choice such as `x > 1 ? 1 : x`. ptxas makes that a minimum, which does not keep the
/// payload of a NaN.
bool clampsToConstant(Instruction &choice) {
  Value *value = nullptr;
  Constant *limit = nullptr;
  return match(&choice,
               m_Select(m_FCmp(m_Value(value), m_Constant(limit)), m_Deferred(value), m_Deferred(limit))) ||
         match(&choice,
               m_Select(m_FCmp(m_Value(value), m_Constant(limit)), m_Deferred(limit), m_Deferred(value)));
}

void collectHazards(const ir::Sealed &operation, const RunTimeValues &runTime,
                    SmallVectorImpl<Use *> &hazards) {
  CallInst &call = operation.call();
  Use &last = call.getArgOperandUse(call.arg_size() - 1);
  if (operation.isShift())
    return;
  if (operation.isIntegerDivision()) {
    // By now a constant divisor is 0 or -1. The back end also takes x / x and 0 / x for granted.
    if (isa<Constant>(last) || last == call.getArgOperand(0))
      hazards.push_back(&last);
    if (match(call.getArgOperand(0), m_Zero()))
      hazards.push_back(&call.getArgOperandUse(0));
    return;
  }
  const bool allConstant = all_of(call.args(), IsaPred<Constant>);
  for (Use &operand : call.args())
    if (allConstant || enablesFolding(operation, operand) ||
        (&operand == &last && operation.isApproximate() && runTime.mayFold(operand)))
      hazards.push_back(&operand);
}

void collectAsmHazards(CallInst &call, const RunTimeValues &runTime, SmallVectorImpl<Use *> &hazards) {
  if (!ir::inlinePtxEffects(call).has(ptx::Effect::Approximates))
    return;
  const auto *code = cast<InlineAsm>(call.getCalledOperand());
  unsigned index = 0;
  for (const InlineAsm::ConstraintInfo &constraint : code->ParseConstraints())
    if (constraint.hasArg()) {
      Use &operand = call.getArgOperandUse(index++);
      if (!is_contained(constraint.Codes, "n") && !is_contained(constraint.Codes, "i") &&
          runTime.mayFold(operand))
        hazards.push_back(&operand);
    }
}

} // namespace

bool unsealArithmetic(Function &function, FunctionAnalysisManager &) {
  const RunTimeValues runTime(function);
  SmallVector<ir::Sealed> operations;
  SmallVector<Use *> hazards;
  for (Instruction &instruction : instructions(function))
    if (const auto operation = ir::Sealed::match(&instruction)) {
      operations.push_back(*operation);
      collectHazards(*operation, runTime, hazards);
    } else if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isInlineAsm()) {
      collectAsmHazards(*call, runTime, hazards);
    } else if (ir::impliedExtreme(instruction) || clampsToConstant(instruction)) {
      // The extremes that the generic kernel has too were sealed.
      hazards.push_back(&instruction.getOperandUse(isa<Constant>(instruction.getOperand(1)) ? 1 : 2));
    }

  Hider hider(function);
  for (Use *operand : hazards)
    hider.hide(*operand);
  for (const ir::Sealed &operation : operations)
    if (operation.isShift())
      revealShift(operation);
    else
      operation.reveal();
  return !operations.empty() || !hazards.empty();
}

} // namespace hone::numerics
