// Before:  kernel(ptr byval(%S) %s) { store 1, %s ... }
// After:   kernel(ptr byval(%S) %s) { %copy = alloca %S; memcpy(%copy, %s); store 1, %copy ... }
//
// The back end would make the same copy. Made now, it leaves every load from a parameter giving the value
// of the launch, and SROA can take it apart.

#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::numerics {

bool copyWrittenParameters(Function &function, FunctionAnalysisManager &) {
  if (!ir::isKernel(function))
    return false;
  bool changed = false;
  for (Argument &parameter : function.args()) {
    if (!parameter.hasByValAttr())
      continue;
    // InstCombine then reads the parameter in place of a copy that is never changed, as one passed on by
    // value.
    changed |= !parameter.hasNoAliasAttr();
    parameter.addAttr(Attribute::NoAlias);
    if (parameter.hasAttribute("nvvm.grid_constant") || !ir::usesOfStruct(parameter).escapes)
      continue;
    IRBuilder<> builder(&function.getEntryBlock().front());
    Type *type = parameter.getParamByValType();
    AllocaInst *copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(),
                         function.getDataLayout().getTypeAllocSize(type));
    changed = true;
  }
  return changed;
}

} // namespace hone::numerics
