// Before:  %p = asm "mul.f16"(%a, %b)        After:  %s = asm "fma.rn.f16"(%a, %b, %c)
//          %s = asm "add.f16"(%p, %c)                %t = asm "mul.rn.f16"(%s, %s)
//          %t = asm "mul.f16"(%s, %s)
//
// cuda_fp16.h and cuda_bf16.h leave fusing to ptxas, which would choose otherwise in a variant. The choices
// here are ptxas's: a product is fused only if each use is a sum in its basic block, and of two the left one
// is.

#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Local.h>

#include <fmt/format.h>

using namespace llvm;

namespace hone::numerics {
namespace {

bool isOperation(const Value *value, std::initializer_list<StringRef> operations,
                 const ir::InlineArithmetic &like, const BasicBlock *block) {
  const auto own = ir::inlineArithmeticOf(value);
  return own && is_contained(operations, own->operation) && own->type == like.type &&
         own->flush == like.flush && cast<Instruction>(value)->getParent() == block;
}

bool feedsOnlySums(const Instruction &term, const ir::InlineArithmetic &like) {
  return all_of(term.users(), [&](const User *user) {
    return isOperation(user, {"neg"}, like, term.getParent())
               ? feedsOnlySums(*cast<Instruction>(user), like)
               : isOperation(user, {"add", "sub"}, like, term.getParent()) &&
                     user->getOperand(0) != user->getOperand(1);
  });
}

/// Replaces a statement by one instruction that rounds to nearest. The operands in `negated` go through
/// `neg`.
void replace(CallInst &statement, const ir::InlineArithmetic &form, StringRef operation,
             ArrayRef<Value *> operands, ArrayRef<unsigned> negated = {}) {
  const Type *type = statement.getType();
  const unsigned bits = type->getPrimitiveSizeInBits();
  const char kind = type->isFloatTy()    ? 'f'
                    : type->isDoubleTy() ? 'd'
                    : bits == 16         ? 'h'
                    : bits == 32         ? 'r'
                                         : 'l';
  std::string negations, sources, constraints = {'=', kind};
  for (unsigned operand = 1; operand <= operands.size(); ++operand) {
    if (is_contained(negated, operand))
      negations += fmt::format(".reg .b{0} t{1}; neg{2} t{1}, ${1}; ", bits, operand, form.type.str());
    sources += fmt::format(", {}{}", is_contained(negated, operand) ? 't' : '$', operand);
    constraints += {',', kind};
  }
  IRBuilder<> builder(&statement);
  statement.replaceAllUsesWith(ir::createPurePtx(builder, statement.getType(),
                                                 "{ " + negations + operation + ".rn" + form.flush +
                                                     form.saturation + form.type + " $0" + sources + "; }",
                                                 constraints, operands));
  statement.eraseFromParent();
}

bool fuseInto(CallInst &sum, const ir::InlineArithmetic &form) {
  for (const unsigned side : {0, 1}) {
    Value *const operand = sum.getArgOperand(side);
    Value *term = operand;
    bool isNegated = side == 1 && form.operation == "sub";
    for (; isOperation(term, {"neg"}, form, sum.getParent()); isNegated = !isNegated)
      term = cast<CallInst>(term)->getArgOperand(0);
    if (!isOperation(term, {"mul"}, form, sum.getParent()) ||
        !ir::inlineArithmeticOf(term)->saturation.empty() || !feedsOnlySums(*cast<Instruction>(term), form))
      continue;
    SmallVector<unsigned, 2> negated;
    if (isNegated)
      negated.push_back(1);
    if (side == 0 && form.operation == "sub")
      negated.push_back(3);
    const auto *product = cast<CallInst>(term);
    replace(sum, form, "fma",
            {product->getArgOperand(0), product->getArgOperand(1), sum.getArgOperand(1 - side)}, negated);
    RecursivelyDeleteTriviallyDeadInstructions(operand);
    return true;
  }
  return false;
}

/// One with operands of several types, such as an immediate, stays as it is.
std::optional<ir::InlineArithmetic> roundingFormOf(const Instruction &instruction) {
  const auto form = ir::inlineArithmeticOf(&instruction);
  return form && form->operation != "neg" &&
                 all_of(cast<CallInst>(instruction).args(),
                        [&](const Value *operand) { return operand->getType() == instruction.getType(); })
             ? form
             : std::nullopt;
}

} // namespace

bool fuseInlinePtx(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (const auto form = roundingFormOf(instruction); form && form->operation != "mul")
      changed |= fuseInto(cast<CallInst>(instruction), *form);
  return changed;
}

bool roundInlinePtx(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (const auto form = roundingFormOf(instruction)) {
      replace(cast<CallInst>(instruction), *form, form->operation,
              {instruction.getOperand(0), instruction.getOperand(1)});
      changed = true;
    }
  return changed;
}

} // namespace hone::numerics
