#include "dialect/lowering_steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// The arguments of annotate(), which Clang keeps in a constant structure.
SmallVector<std::string> numbersIn(const Constant &arguments) {
  SmallVector<std::string> numbers;
  if (const auto *holder = dyn_cast<GlobalVariable>(arguments.stripPointerCasts()))
    for (unsigned index = 0; const Constant *number = holder->getInitializer()->getAggregateElement(index);
         ++index)
      numbers.push_back(toString(number->getUniqueInteger(), 10, /*Signed=*/false));
  return numbers;
}

} // namespace

void lowerKernelAnnotations(Module &device) {
  GlobalVariable *table = device.getNamedGlobal("llvm.global.annotations");
  if (!table)
    return;
  for (const Value *entry : table->getInitializer()->operand_values()) {
    // The fields are: subject, text, file, line, arguments.
    const auto *fields = cast<ConstantStruct>(entry);
    auto *kernel = dyn_cast<Function>(fields->getOperand(0)->stripPointerCasts());
    StringRef attribute;
    if (!kernel || !getConstantStringInfo(fields->getOperand(1), attribute))
      continue;
    if (attribute == "hone.inline_hint")
      kernel->addFnAttr(Attribute::InlineHint);
    if (!attribute.starts_with("nvvm."))
      continue;
    // LLVM's word for a cluster whose shape comes with the launch is the size 0.
    const SmallVector<std::string> numbers = numbersIn(*fields->getOperand(4));
    kernel->addFnAttr(attribute, numbers.empty() ? "0,0,0" : join(numbers, ","));
  }
  // The table would count as taking each kernel's address.
  table->eraseFromParent();
}

} // namespace hone::dialect
