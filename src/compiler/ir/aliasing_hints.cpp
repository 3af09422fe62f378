#include "compiler/ir/aliasing_hints.h"

#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace hone::ir {

bool isDeclaredReadOnly(const LoadInst &load) {
  const MDNode *scopes = load.getMetadata(LLVMContext::MD_alias_scope);
  if (scopes && is_contained(scopes->operands(), readOnlyScope(load.getContext())))
    return true;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(load.getPointerOperand(), objects, nullptr, /*MaxLookup=*/0);
  return isKernel(*load.getFunction()) && all_of(objects, [](const Value *object) {
           const auto *parameter = dyn_cast<Argument>(object);
           return parameter && isRestrict(*parameter) && !parameter->hasByValAttr() &&
                  parameter->onlyReadsMemory();
         });
}

} // namespace hone::ir
