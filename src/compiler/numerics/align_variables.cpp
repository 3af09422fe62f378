// Before:  @tile = [9 x float], align 4;   load <4 x float> @tile, align 16
// After:   @tile = [9 x float], align 16
//
// Programs read arrays through casts to wider types, and count on nvcc's layout to have aligned them. Hone's
// may have another order. nvcc also aligns dynamic shared memory for any access.

#include "compiler/ir/address_spaces.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::numerics {
namespace {

constexpr Align widest = Align::Constant<16>();

void align(const Value *pointer, MaybeAlign wanted) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  for (const Value *found : objects) {
    auto *object = const_cast<Value *>(found);
    if (auto *array = dyn_cast<AllocaInst>(object))
      array->setAlignment(std::max(array->getAlign(), wanted.valueOrOne()));
    else if (auto *variable = dyn_cast<GlobalVariable>(object);
             variable && (!variable->isDeclaration() || variable->getAddressSpace() == ir::sharedSpace))
      variable->setAlignment(
          std::max(variable->getPointerAlignment(variable->getDataLayout()), wanted.valueOrOne()));
  }
}

} // namespace

bool alignVariables(Module &module, ModuleAnalysisManager &) {
  // These leave no gaps between each other.
  for (GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() != ir::genericSpace && variable.getValueType()->isSized() &&
        isAligned(widest, module.getDataLayout().getTypeAllocSize(variable.getValueType())))
      align(&variable, widest);
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      if (const Value *pointer = getLoadStorePointerOperand(&instruction))
        align(pointer, getLoadStoreAlignment(&instruction));
      if (const auto *write = dyn_cast<MemIntrinsic>(&instruction))
        align(write->getDest(), write->getDestAlign());
      if (const auto *copy = dyn_cast<MemTransferInst>(&instruction))
        align(copy->getSource(), copy->getSourceAlign());
    }
  return true;
}

} // namespace hone::numerics
