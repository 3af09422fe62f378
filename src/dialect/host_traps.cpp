#include "dialect/lowering_steps.h"
#include "dialect/marks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Whether a call of this function is to trap. Vtables name the first two, and no device library defines
/// them.
bool isTrap(const Function &function) {
  return function.isDeclarationForLinker() &&
         (function.getName() == "__cxa_pure_virtual" || function.getName() == "__cxa_deleted_virtual" ||
          function.hasFnAttribute(marks::hostOnly));
}

bool needsHost(const CallInst &call) {
  // The device has no thread-local variables.
  if (call.getIntrinsicID() == Intrinsic::threadlocal_address)
    return true;
  return call.getCalledFunction() && isTrap(*call.getCalledFunction());
}

void trapCalls(Function &caller) {
  bool changed = false;
  for (BasicBlock &block : caller)
    for (Instruction &instruction : block)
      if (auto *call = dyn_cast<CallInst>(&instruction); call && needsHost(*call)) {
        IRBuilder<>(call).CreateIntrinsic(Intrinsic::trap, {});
        changeToUnreachable(call);
        changed = true;
        break;
      }
  // What follows, such as the making of an exception, may name more of the host's code and its vtables.
  if (changed)
    removeUnreachableBlocks(caller);
}

void defineAsTrap(Function &function) {
  function.deleteBody();
  function.setAttributes({});
  function.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
}

} // namespace

void trapHostCode(Module &device) {
  for (Function &function : device)
    trapCalls(function);
  for (Function &function : device)
    if (isTrap(function))
      defineAsTrap(function);
  // An empty function object works at any address. LLVM would delete the code around an access of null.
  constexpr uint64_t unmappedAddress = 256;
  for (GlobalVariable &variable : make_early_inc_range(device.globals()))
    if (variable.hasAttribute(marks::hostOnly)) {
      variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
          ConstantInt::get(Type::getInt64Ty(device.getContext()), unmappedAddress), variable.getType()));
      variable.eraseFromParent();
    }
}

} // namespace hone::dialect
