#include "dialect/inline_ptx.h"
#include "dialect/lowering_steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Evaluator.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// The constant that an operand stands for. Clang leaves a call of a constexpr function for LLVM to fold.
Constant *evaluate(Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  if (!call)
    return dyn_cast<Constant>(value);
  SmallVector<Constant *> arguments(map_range(call->args(), evaluate));
  Function *callee = call->getCalledFunction();
  Constant *result = nullptr;
  if (!callee || callee->isDeclaration() || is_contained(arguments, nullptr) ||
      !Evaluator(call->getDataLayout(), nullptr).EvaluateFunction(callee, result, arguments))
    return nullptr;
  return result;
}

std::optional<StringRef> stringAt(Value *address, const DataLayout &layout) {
  const Constant *constant = evaluate(address);
  APInt offset(64, 0);
  const auto *holder =
      constant ? dyn_cast<GlobalVariable>(constant->stripAndAccumulateConstantOffsets(layout, offset, true))
               : nullptr;
  if (!holder || !holder->hasInitializer())
    return {};
  if (holder->getInitializer()->isNullValue())
    return "";
  const auto *letters = dyn_cast<ConstantDataArray>(holder->getInitializer());
  if (!letters || !letters->isString())
    return {};
  return letters->getAsString().substr(offset.getZExtValue()).split('\0').first;
}

void lower(CallInst &call) {
  const auto *old = cast<InlineAsm>(call.getCalledOperand());
  // Clang has already unescaped the statements with operands, and PTX has no use for %%.
  std::string text = unescapePercents(old->getAsmString());
  SmallVector<StringRef> constraints;
  old->getConstraintString().split(constraints, ',');
  if (!is_contained(constraints, StringRef(stringConstraint)))
    return call.setCalledOperand(
        InlineAsm::get(old->getFunctionType(), text, old->getConstraintString(), old->hasSideEffects()));

  SmallVector<Value *> arguments(call.args());
  const size_t outputs =
      count_if(constraints, [](StringRef constraint) { return constraint.starts_with("="); });
  for (size_t index = constraints.size(); index-- > outputs;) {
    if (constraints[index] != StringRef(stringConstraint))
      continue;
    const std::optional<StringRef> string = stringAt(arguments[index - outputs], call.getDataLayout());
    if (!string)
      reportError(call, "a \"C\" operand of inline PTX in " + demangle(call.getCaller()->getName()) +
                            " is not the address of a constant string");
    text = spliceOperand(text, index, string.value_or(""));
    constraints.erase(constraints.begin() + index);
    arguments.erase(arguments.begin() + (index - outputs));
  }
  const SmallVector<Type *> types(map_range(arguments, std::mem_fn(&Value::getType)));
  CallInst *spliced = IRBuilder<>(&call).CreateCall(
      InlineAsm::get(FunctionType::get(call.getType(), types, /*isVarArg=*/false), text,
                     join(constraints, ","), old->hasSideEffects()),
      arguments);
  spliced->setAttributes(AttributeList::get(call.getContext(), call.getAttributes().getFnAttrs(), {}, {}));
  call.replaceAllUsesWith(spliced);
  call.eraseFromParent();
}

} // namespace

void lowerInlinePtx(Module &device) {
  for (Function &function : device)
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isInlineAsm())
        lower(*call);
}

} // namespace hone::dialect
