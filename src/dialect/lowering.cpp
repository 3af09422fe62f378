#include "dialect/lowering.h"

#include "dialect/lowering_steps.h"
#include "dialect/marks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <map>

namespace hone::dialect {
namespace {

using namespace llvm;

void noteLoadedCode(Module &device) {
  for (Function &function : device)
    if (function.getSection() == marks::loadsCode) {
      function.setSection("");
      device.getOrInsertNamedMetadata(marks::loadsCode)->addOperand(MDNode::get(device.getContext(), {}));
    }
}

/// Joins the two names of a static variable. In relocatable code Clang gives a static variable a longer name
/// once it sees the host use it. Device code that it has emitted by then keeps the short one, which nothing
/// defines.
void mergeStaticVariableNames(Module &device) {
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

void defineSharedVariables(Module &device) {
  for (GlobalVariable &variable : device.globals())
    if (variable.getSection() == marks::definedShared) {
      variable.setSection("");
      variable.setInitializer(UndefValue::get(variable.getValueType()));
      variable.setLinkage(GlobalValue::InternalLinkage);
    }
}

/// Lowers the calls that stand for atomicCAS, which is relaxed and for one device, and which Clang has no way
/// to write. See clang_wrapper.h.
void lowerCompareAndSwap(Module &device) {
  for (const char *name : {"__hone_cas_16", "__hone_cas_32", "__hone_cas_64"}) {
    Function *function = device.getFunction(name);
    if (!function)
      continue;
    for (User *user : make_early_inc_range(function->users())) {
      auto *call = cast<CallInst>(user);
      IRBuilder<> builder(call);
      Value *outcome =
          builder.CreateAtomicCmpXchg(call->getArgOperand(0), call->getArgOperand(1), call->getArgOperand(2),
                                      {}, AtomicOrdering::Monotonic, AtomicOrdering::Monotonic,
                                      device.getContext().getOrInsertSyncScopeID("device"));
      call->replaceAllUsesWith(builder.CreateExtractValue(outcome, 0));
      call->eraseFromParent();
    }
    function->eraseFromParent();
  }
}

/// Gives each __device__ function that the host names a body that ends the program with status 1, as nvcc
/// does.
void defineDeviceOnlyFunctions(Module &host) {
  for (Function &function : host) {
    if (function.getSection() != marks::deviceOnly)
      continue;
    function.setSection("");
    function.deleteBody();
    function.setComdat(nullptr);
    function.setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> builder(BasicBlock::Create(host.getContext(), "", &function));
    const std::string message =
        "hone: host code called the __device__ function " + demangle(function.getName()) + "\n";
    builder.CreateCall(
        host.getOrInsertFunction("write", builder.getInt64Ty(), builder.getInt32Ty(), builder.getPtrTy(),
                                 builder.getInt64Ty()),
        {builder.getInt32(2), builder.CreateGlobalString(message), builder.getInt64(message.size())});
    builder.CreateCall(host.getOrInsertFunction("exit", builder.getVoidTy(), builder.getInt32Ty()),
                       builder.getInt32(1));
    builder.CreateUnreachable();
  }
}

/// Hands the callee the very object that was made for its parameter. See argument_order.cpp.
void passObjectsInPlace(Module &host) {
  Function *mark = host.getFunction(marks::inPlace);
  if (!mark)
    return;
  for (User *user : make_early_inc_range(mark->users())) {
    auto *call = cast<CallInst>(user);
    // An empty object is not copied at all.
    if (auto *copy = cast_if_present<MemCpyInst>(call->getUniqueUndroppableUser())) {
      Value *duplicate = copy->getDest();
      copy->eraseFromParent();
      for (User *marker : make_early_inc_range(duplicate->users()))
        if (auto *lifetime = dyn_cast<LifetimeIntrinsic>(marker))
          lifetime->eraseFromParent();
      duplicate->replaceAllUsesWith(call->getArgOperand(0));
    }
    call->eraseFromParent();
  }
  mark->eraseFromParent();
}

/// As under nvcc, kernels and variables are registered before the file's constructors, which may use them.
/// One function calls them all, as LLVM would feel free to reorder those of one priority. For the priorities
/// above the default, see initializer_order.cpp.
void orderConstructors(Module &host) {
  std::multimap<uint64_t, Function *> ordered;
  transformGlobalCtors(host, [&](Constant *entry) -> Constant * {
    const uint64_t priority = entry->getAggregateElement(0U)->getUniqueInteger().getZExtValue();
    auto *function = cast<Function>(entry->getOperand(1));
    if (priority < marks::defaultPriority || function->hasComdat())
      return entry;
    ordered.emplace(function->getName() == "__cuda_module_ctor" ? 0 : priority, function);
    return nullptr;
  });
  if (ordered.empty())
    return;
  IRBuilder<> builder(host.getContext());
  Function *all =
      Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false),
                                      GlobalValue::InternalLinkage, 0, "__cuda_initialize_file", &host);
  builder.SetInsertPoint(BasicBlock::Create(host.getContext(), "", all));
  for (Function *constructor : make_second_range(ordered))
    builder.CreateCall(all->getFunctionType(), constructor);
  builder.CreateRetVoid();
  appendToGlobalCtors(host, all, marks::defaultPriority);
}

/// g++ ignores `#pragma unroll`, where Clang would copy a loop hundreds of times.
void dropUnrollPragmas(Module &host) {
  constexpr StringLiteral pragma = "llvm.loop.unroll.enable";
  DenseMap<MDNode *, MDNode *> replacements;
  for (Function &function : host)
    for (BasicBlock &block : function)
      if (MDNode *loop = block.back().getMetadata(LLVMContext::MD_loop);
          findOptionMDForLoopID(loop, pragma)) {
        MDNode *&without = replacements[loop];
        if (!without)
          without = makePostTransformationMetadata(host.getContext(), loop, {pragma}, {});
        block.back().setMetadata(LLVMContext::MD_loop, without);
      }
}

void restrictKernelPointers(Module &device) {
  for (Function &function : device)
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      for (Argument &parameter : function.args())
        if (parameter.getType()->isPointerTy() && !parameter.hasByValAttr())
          parameter.addAttr(Attribute::NoAlias);
}

/// Names a relocatable module after `identity`. Clang takes the source's path as it was written, so two files
/// called kernel.cu would clash in the device link.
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
  mergeStaticVariableNames(module);
  lowerKernelAnnotations(module);
  lowerIndexVariables(module);
  markManagedVariables(module);
  defineSharedVariables(module);
  lowerInlinePtx(module);
  lowerCompareAndSwap(module);
  lowerLongDouble(module);
  lowerWideConversions(module);
  noteLoadedCode(module);
  lowerMathCalls(module);
  trapHostCode(module);
  if (settings.fastMath)
    substituteFastMath(module);
  if (settings.restrictKernelPointers)
    restrictKernelPointers(module);
}

void lowerHost(Module &module, const HostSettings &settings) {
  passObjectsInPlace(module);
  orderConstructors(module);
  defineHostArithmetic(module);
  dropUnrollPragmas(module);
  redirectManagedVariables(module);
  defineDeviceOnlyFunctions(module);
  renameRelocatableModule(module, settings.unitIdentity);
  // The headers rename every call but the one that Clang itself writes into each kernel's stub.
  if (Function *launch = module.getFunction("cudaLaunchKernel"); launch && settings.perThreadStream)
    redirect(*launch, "cudaLaunchKernel_ptsz");
}

} // namespace hone::dialect
