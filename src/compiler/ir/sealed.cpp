#include "compiler/ir/sealed.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral prefix = "hone.sealed.";

std::string nameFor(const Instruction &operation) {
  if (const auto *call = dyn_cast<CallInst>(&operation))
    return (prefix + call->getCalledFunction()->getName()).str();
  std::string name;
  raw_string_ostream(name) << prefix << operation.getOpcodeName() << '.' << *operation.getType() << '.'
                           << *operation.getOperand(0)->getType();
  return name;
}

bool isOrdinary(const Value *value) {
  const auto *number = dyn_cast<ConstantFP>(value);
  if (!number)
    return isa<ConstantInt>(value);
  // The smallest normal number may have been rounded up from a value that the hardware flushes.
  return !number->isNaN() && !number->getValue().isDenormal() && !number->getValue().isSmallestNormalized();
}

bool hasExactResult(const Sealed &operation) {
  static const Regex exact(R"(^llvm\.(fma|fabs|copysign|sqrt|floor|ceil|trunc|rint|nearbyint|roundeven)\.|)"
                           R"(^llvm\.nvvm\.(fabs\.|.*\.r[nzmp](\.|$)))");
  if (operation.intrinsic().empty())
    return operation.opcode() != Instruction::FRem;
  return !operation.isApproximate() && exact.match(operation.intrinsic());
}

} // namespace

Sealed Sealed::seal(Instruction &operation) {
  assert((isa<UnaryOperator, BinaryOperator, CastInst, IntrinsicInst>(operation)) &&
         "createPlain could not make it again");
  auto *intrinsicCall = dyn_cast<CallInst>(&operation);
  const SmallVector<Value *> operands(intrinsicCall ? intrinsicCall->args() : operation.operands());
  const auto types = map_to_vector(operands, [](Value *operand) { return operand->getType(); });
  auto *callee = cast<Function>(
      operation.getModule()
          ->getOrInsertFunction(nameFor(operation), FunctionType::get(operation.getType(), types, false))
          .getCallee());
  if (!callee->doesNotAccessMemory()) {
    callee->setDoesNotAccessMemory();
    for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync, Attribute::NoFree,
                            Attribute::NoCallback})
      callee->addFnAttr(kind);
    // Moved out from under its test for zero, a revealed division would tell the back end that the test
    // holds.
    if (!operation.isIntDivRem())
      callee->addFnAttr(Attribute::Speculatable);
  }

  CallInst *call = CallInst::Create(callee, operands);
  // On llvm.sin and its like, this one flag selects the instruction.
  if (intrinsicCall && isa<FPMathOperator>(operation) && isa<FPMathOperator>(call))
    call->setHasApproxFunc(operation.hasApproxFunc());
  ReplaceInstWithInst(&operation, call);
  return Sealed(call);
}

std::optional<Sealed> Sealed::match(Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  if (call && call->getCalledFunction() && call->getCalledFunction()->getName().starts_with(prefix))
    return Sealed(call);
  return std::nullopt;
}

StringRef Sealed::intrinsic() const {
  const StringRef name = call_->getCalledFunction()->getName().drop_front(prefix.size());
  return name.starts_with("llvm.") ? name : StringRef();
}

unsigned Sealed::opcode() const {
  const StringRef name = call_->getCalledFunction()->getName().drop_front(prefix.size()).split('.').first;
  for (unsigned opcode = Instruction::UnaryOpsBegin; opcode < Instruction::CastOpsEnd; ++opcode)
    if (name == Instruction::getOpcodeName(opcode))
      return opcode;
  return Instruction::Call;
}

bool Sealed::isApproximate() const {
  const StringRef name = intrinsic();
  return name.contains(".approx") || name.contains(".div.full") || name.starts_with("llvm.exp2.") ||
         (isa<FPMathOperator>(call_) && call_->hasApproxFunc());
}

Instruction *Sealed::createPlain() const {
  const unsigned code = opcode();
  const SmallVector<Value *> operands(call_->args());
  if (Instruction::isUnaryOp(code))
    return UnaryOperator::Create(static_cast<Instruction::UnaryOps>(code), operands[0]);
  if (Instruction::isBinaryOp(code))
    return BinaryOperator::Create(static_cast<Instruction::BinaryOps>(code), operands[0], operands[1]);
  if (Instruction::isCast(code))
    return CastInst::Create(static_cast<Instruction::CastOps>(code), operands[0], call_->getType());
  CallInst *plain = CallInst::Create(
      call_->getModule()->getOrInsertFunction(intrinsic(), call_->getFunctionType()), operands);
  if (isa<FPMathOperator>(plain))
    plain->setHasApproxFunc(call_->hasApproxFunc());
  return plain;
}

Constant *Sealed::fold(ArrayRef<Constant *> operands) const {
  assert(operands.size() == call_->arg_size());
  if (!all_of(operands, isOrdinary) || !hasExactResult(*this))
    return nullptr;
  Instruction *plain = createPlain();
  for (const auto [index, operand] : enumerate(operands))
    plain->setOperand(index, operand);
  plain->insertBefore(call_->getIterator());
  // What LLVM leaves undefined, such as a division by zero, comes out as poison.
  Constant *result = ConstantFoldInstruction(plain, call_->getDataLayout());
  plain->eraseFromParent();
  return result && isOrdinary(result) ? result : nullptr;
}

void Sealed::reveal() const { ReplaceInstWithInst(call_, createPlain()); }

bool isDefinedFor(unsigned opcode, const ConstantRange &right) {
  assert(Instruction::isShift(opcode) || Instruction::isIntDivRem(opcode));
  const unsigned width = right.getBitWidth();
  if (Instruction::isShift(opcode))
    return right.getUnsignedMax().ult(width);
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  return !right.contains(APInt::getZero(width)) && !(isSigned && right.contains(APInt::getAllOnes(width)));
}

Intrinsic::ID impliedExtreme(Instruction &choice) {
  if (!isa<SelectInst>(choice) || !choice.getType()->isFPOrFPVectorTy())
    return Intrinsic::not_intrinsic;
  Value *left = nullptr, *right = nullptr;
  const SelectPatternResult pattern = matchSelectPattern(&choice, left, right);
  if (pattern.NaNBehavior == SPNB_RETURNS_NAN)
    return Intrinsic::not_intrinsic;
  return pattern.Flavor == SPF_FMINNUM   ? Intrinsic::minnum
         : pattern.Flavor == SPF_FMAXNUM ? Intrinsic::maxnum
                                         : Intrinsic::not_intrinsic;
}

} // namespace hone::ir
