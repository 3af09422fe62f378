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

/// In relocatable code Clang gives a static variable a longer name once it sees the host use it. Device code
/// that it has emitted by then keeps the short one, which nothing defines.
void reuniteStaticVariables(Module &device) {
  SmallVector<GlobalVariable *> staleVariables;
  for (GlobalVariable &variable : device.globals()) {
    const auto [shortName, suffix] = variable.getName().rsplit("__static__");
    if (GlobalVariable *stale = device.getNamedGlobal(shortName); stale && !suffix.empty()) {
      stale->replaceAllUsesWith(&variable);
      staleVariables.push_back(stale);
    }
  }
  for (GlobalVariable *stale : staleVariables)
    stale->eraseFromParent();
}

void restrictKernelPointers(Module &device) {
  for (Function &function : device)
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      for (Argument &parameter : function.args())
        if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr())
          parameter.addAttr(Attribute::NoAlias);
}

/// Clang names a relocatable module after the source's path as it was written, so two files called kernel.cu
/// would clash in the device link.
void renameRelocatableModule(Module &host, StringRef identity) {
  const auto holdsName = [](const GlobalVariable &variable) {
    return variable.getSection() == "__nv_module_id";
  };
  const auto holder = find_if(host.globals(), holdsName);
  if (holder == host.global_end())
    return;
  const std::string oldName = cast<ConstantDataArray>(holder->getInitializer())->getAsCString().str();
  const std::string newName = "__nv_" + identity.str();
  holder->replaceInitializer(ConstantDataArray::getString(host.getContext(), newName));
  for (const char *prefix : {"__cudaRegisterLinkedBinary", "__fatbinwrap"})
    host.getNamedValue(prefix + oldName)->setName(prefix + newName);
}

} // namespace

void redirect(Function &function, const Twine &name) {
  function.replaceAllUsesWith(
      function.getParent()->getOrInsertFunction(name.str(), function.getFunctionType()).getCallee());
  function.eraseFromParent();
}

void lowerDevice(Module &module, const DeviceSettings &settings) {
  reuniteStaticVariables(module);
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
  renameRelocatableModule(module, settings.unitIdentity);
  // The headers rename every call but the one that Clang itself writes into each kernel's stub.
  if (Function *launch = module.getFunction("cudaLaunchKernel"); launch && settings.perThreadStream)
    redirect(*launch, "cudaLaunchKernel_ptsz");
}

} // namespace hone::dialect
