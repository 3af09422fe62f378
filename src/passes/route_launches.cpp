// Before:  call @cudaLaunchKernel(ptr @stub, ...)
// After:   call @__hone_v1_cudaLaunchKernel(ptr @stub, ...), with the shim linked in, and a constructor that
//          hands it a table from each stub to its kernel's summary and bitcode.

#include "passes/route_launches.h"

#include "support/error.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace hone {
namespace {

constexpr StringLiteral shimPrefix = "__hone_v1_";

struct RegisteredKernel {
  Function *stub;
  std::string deviceName;
};

std::vector<RegisteredKernel> registeredKernels(Module &host) {
  std::vector<RegisteredKernel> kernels;
  if (Function *registration = host.getFunction("__cudaRegisterFunction"))
    for (User *user : registration->users())
      if (auto *call = dyn_cast<CallBase>(user); call && call->arg_size() > 2) {
        StringRef name;
        auto *stub = dyn_cast<Function>(call->getArgOperand(1));
        if (stub && getConstantStringInfo(call->getArgOperand(2), name))
          kernels.push_back({stub, name.str()});
      }
  return kernels;
}

/// Were the linker to merge the stubs of a template, one address would stand for kernels in several modules,
/// each with its own options and static variables. nvcc keeps them apart too.
void keepTemplateStubsLocal(Module &host, ArrayRef<RegisteredKernel> kernels) {
  const bool relocatable = any_of(host.functions(), [](const Function &function) {
    return function.getName().starts_with("__cudaRegisterLinkedBinary");
  });
  for (const RegisteredKernel &kernel : kernels)
    if (!relocatable && kernel.stub->hasLinkOnceLinkage()) {
      kernel.stub->setComdat(nullptr);
      kernel.stub->setLinkage(GlobalValue::InternalLinkage);
    }
}

Constant *embedBytes(Module &host, StringRef bytes, StringRef name) {
  Constant *data = ConstantDataArray::getString(host.getContext(), bytes);
  auto *variable = new GlobalVariable(host, data->getType(), true, GlobalValue::PrivateLinkage, data, name);
  variable->setAlignment(Align(1));
  return variable;
}

/// Builds a HoneObjectV1; the layout is that of shim/interface.h.
GlobalVariable *embedObject(Module &host, ArrayRef<RegisteredKernel> kernels,
                            std::span<const SpecializationImage> images, const std::string &runtimePath) {
  IRBuilder<> types(host.getContext());
  SmallVector<Constant *> rows;
  for (const SpecializationImage &image : images) {
    Constant *bitcode = embedBytes(host, image.bitcode, "hone.image");
    for (const RegisteredKernel &kernel : kernels)
      if (const auto summary = image.summaries.find(kernel.deviceName); summary != image.summaries.end())
        rows.push_back(ConstantStruct::getAnon(
            {kernel.stub, embedBytes(host, summary->second, "hone.summary"),
             types.getInt64(summary->second.size()), bitcode, types.getInt64(image.bitcode.size())}));
  }
  Constant *table = ConstantStruct::getAnon(host.getContext(), rows);
  Constant *object = ConstantStruct::getAnon(
      {ConstantPointerNull::get(types.getPtrTy()),
       new GlobalVariable(host, table->getType(), true, GlobalValue::PrivateLinkage, table, "hone.kernels"),
       types.getInt64(rows.size()), embedBytes(host, runtimePath, "hone.runtime")});
  return new GlobalVariable(host, object->getType(), false, GlobalValue::PrivateLinkage, object,
                            "hone.object");
}

Function *makeCaller(Module &host, const Function &callee, ArrayRef<Value *> arguments) {
  IRBuilder<> builder(host.getContext());
  Function *caller = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, callee.getName() + ".object", host);
  builder.SetInsertPoint(BasicBlock::Create(host.getContext(), "", caller));
  builder.CreateCall(host.getOrInsertFunction(callee.getName(), callee.getFunctionType()), arguments);
  builder.CreateRetVoid();
  return caller;
}

std::unique_ptr<Module> loadShim(const Module &host, const std::filesystem::path &path) {
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> shim = parseIRFile(path.string(), diagnostic, host.getContext());
  if (!shim)
    fail("cannot load {}: {}; reinstall Hone", path.string(), diagnostic.getMessage().str());
  for (GlobalObject &object : shim->global_objects())
    if (!object.isDeclaration() && !object.hasLocalLinkage()) {
      object.setLinkage(GlobalValue::LinkOnceODRLinkage);
      object.setVisibility(GlobalValue::HiddenVisibility);
      object.setComdat(shim->getOrInsertComdat(object.getName()));
    }
  // The user's options decide the code model, the size of wchar_t and the like.
  for (NamedMDNode &node : make_early_inc_range(shim->named_metadata()))
    node.eraseFromParent();
  shim->setTargetTriple(host.getTargetTriple());
  shim->setDataLayout(host.getDataLayout());
  return shim;
}

void redirectCalls(Module &host, const Module &shim) {
  for (const Function &wrapper : shim) {
    StringRef name = wrapper.getName();
    Function *original = name.consume_front(shimPrefix) ? host.getFunction(name) : nullptr;
    if (original && original->isDeclaration() && name.starts_with("cuda"))
      original->replaceUsesWithIf(
          host.getOrInsertFunction(wrapper.getName(), wrapper.getFunctionType()).getCallee(), [](Use &use) {
            const auto *call = dyn_cast<CallBase>(use.getUser());
            return call && call->isCallee(&use);
          });
  }
}

} // namespace

void routeLaunches(Module &host, std::span<const SpecializationImage> images,
                   const std::filesystem::path &prefix) {
  const std::vector<RegisteredKernel> kernels = registeredKernels(host);
  keepTemplateStubsLocal(host, kernels);
  if (all_of(images, [](const SpecializationImage &image) { return image.bitcode.empty(); }))
    return;

  std::unique_ptr<Module> shim = loadShim(host, prefix / "lib/hone/shim.bc");
  redirectCalls(host, *shim);
  if (!kernels.empty()) {
    GlobalVariable *object = embedObject(host, kernels, images, prefix / "lib/hone/libhone_runtime.so.1");
    // Early and late, as the program's own constructors and destructors may launch kernels.
    constexpr int priority = 101;
    appendToGlobalCtors(host, makeCaller(host, *shim->getFunction("__hone_v1_register"), {object}), priority);
    appendToGlobalDtors(host, makeCaller(host, *shim->getFunction("__hone_v1_unregister"), {}), priority);
  }
  if (Linker::linkModules(host, std::move(shim), Linker::LinkOnlyNeeded))
    fail("cannot link the launch shim into {}", host.getSourceFileName());
}

} // namespace hone
