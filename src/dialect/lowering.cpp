#include "dialect/lowering.h"

#include <llvm/IR/Module.h>

namespace hone::dialect {
namespace {

using namespace llvm;

void restrictKernelPointers(Module &module) {
  for (Function &function : module)
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      for (Argument &parameter : function.args())
        if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr())
          parameter.addAttr(Attribute::NoAlias);
}

/// The headers rename every call but the one that Clang itself writes into each kernel's stub.
void launchOnPerThreadStream(Module &module) {
  if (Function *legacy = module.getFunction("cudaLaunchKernel")) {
    legacy->replaceAllUsesWith(
        module.getOrInsertFunction("cudaLaunchKernel_ptsz", legacy->getFunctionType()).getCallee());
    legacy->eraseFromParent();
  }
}

} // namespace

void lowerDevice(Module &module, const DeviceSettings &settings) {
  if (settings.restrictKernelPointers)
    restrictKernelPointers(module);
}

void lowerHost(Module &module, const HostSettings &settings) {
  if (settings.perThreadStream)
    launchOnPerThreadStream(module);
}

} // namespace hone::dialect
