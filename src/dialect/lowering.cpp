#include "dialect/lowering.h"

#include "dialect/inline_ptx.h"
#include "dialect/lowering_steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Clang has already unescaped the statements with operands, and PTX has no use for %%.
void unescapeInlinePtx(Module &device) {
  for (Function &function : device)
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && call->isInlineAsm()) {
        const auto *old = cast<InlineAsm>(call->getCalledOperand());
        call->setCalledOperand(InlineAsm::get(old->getFunctionType(), unescapePercents(old->getAsmString()),
                                              old->getConstraintString(), old->hasSideEffects()));
      }
}

/// Vtables name these, and no device library defines them.
void defineVirtualTraps(Module &device) {
  for (const char *name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"})
    if (Function *function = device.getFunction(name); function && function->isDeclaration()) {
      function->setLinkage(GlobalValue::InternalLinkage);
      IRBuilder<> builder(BasicBlock::Create(device.getContext(), "", function));
      builder.CreateIntrinsic(Intrinsic::trap, {});
      builder.CreateUnreachable();
    }
}

void restrictKernelPointers(Module &device) {
  for (Function &function : device)
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      for (Argument &parameter : function.args())
        if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr())
          parameter.addAttr(Attribute::NoAlias);
}

} // namespace

void redirect(Function &function, const Twine &name) {
  function.replaceAllUsesWith(
      function.getParent()->getOrInsertFunction(name.str(), function.getFunctionType()).getCallee());
  function.eraseFromParent();
}

void lowerDevice(Module &module, const DeviceSettings &settings) {
  lowerKernelAnnotations(module);
  lowerIndexVariables(module);
  markManagedVariables(module);
  unescapeInlinePtx(module);
  defineVirtualTraps(module);
  lowerMathCalls(module);
  if (settings.fastMath)
    substituteFastMath(module);
  if (settings.restrictKernelPointers)
    restrictKernelPointers(module);
}

void lowerHost(Module &module, const HostSettings &settings) {
  redirectManagedVariables(module);
  // The headers rename every call but the one that Clang itself writes into each kernel's stub.
  if (Function *launch = module.getFunction("cudaLaunchKernel"); launch && settings.perThreadStream)
    redirect(*launch, "cudaLaunchKernel_ptsz");
}

} // namespace hone::dialect
