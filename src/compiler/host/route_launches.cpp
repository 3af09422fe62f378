// Before:  call @cudaLaunchKernel(ptr @stub, ...)
// After:   call @__hone_v4_cudaLaunchKernel(ptr @stub, ...), with the shim linked in, and a constructor that
//          hands it a table from each stub to its kernel's summary and bitcode.

#include "compiler/host/route_launches.h"

#include "compiler/host/kernel_stubs.h"
#include "compiler/ir/installed_bitcode.h"
#include "protocol/messages.h"
#include "support/error.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace hone::host {
namespace {

constexpr StringLiteral shimPrefix = "__hone_v4_";

Constant *embedBytes(Module &host, StringRef bytes, StringRef name) {
  Constant *data = ConstantDataArray::getString(host.getContext(), bytes);
  auto *variable = new GlobalVariable(host, data->getType(), true, GlobalValue::PrivateLinkage, data, name);
  variable->setAlignment(Align(1));
  return variable;
}

Constant *nullPointer(const Module &host) {
  return ConstantPointerNull::get(PointerType::getUnqual(host.getContext()));
}

std::string moduleIdOf(const Module &host) {
  for (const GlobalVariable &variable : host.globals())
    if (variable.getSection() == "__nv_module_id")
      return cast<ConstantDataArray>(variable.getInitializer())->getAsCString().str();
  return {};
}

/// Embeds an image and returns the address of its bitcode. A relocatable one goes into a record of the link
/// section, where the device link finds it and the runtime shares it.
Constant *embedImage(Module &host, const summary::SpecializationImage &image) {
  if (!image.forLink)
    return embedBytes(host, image.bitcode, "hone.image");
  protocol::LinkUnit unit = *image.forLink;
  unit.moduleId = moduleIdOf(host);
  const std::string description = protocol::encode(unit);
  IRBuilder<> types(host.getContext());
  const auto text = [&](StringRef bytes) {
    return ConstantDataArray::getString(host.getContext(), bytes, false);
  };
  Constant *fields = ConstantStruct::getAnon({types.getInt64(description.size()), text(description),
                                              types.getInt64(image.bitcode.size()), text(image.bitcode)},
                                             /*Packed=*/true);
  auto *record =
      new GlobalVariable(host, fields->getType(), true, GlobalValue::PrivateLinkage, fields, "hone.unit");
  record->setSection(protocol::linkSection);
  record->setAlignment(Align(1));
  record->setSanitizerMetadata([] { // Its padding would come between the records.
    GlobalValue::SanitizerMetadata untouched;
    untouched.NoAddress = true;
    return untouched;
  }());
  appendToCompilerUsed(host, record);
  return cast<Constant>(types.CreateConstInBoundsGEP2_32(fields->getType(), record, 0, 3));
}

/// The rows of one object, in the layouts of shim/interface.h.
struct Rows {
  SmallVector<Constant *> kernels, linkedKernels;
};

/// A HoneKernel or a HoneLinkedKernel, which differ only in the first `fields`.
Constant *makeRow(Module &host, SmallVector<Constant *> fields, StringRef summary, Constant *image,
                  size_t imageSize) {
  IRBuilder<> types(host.getContext());
  fields.append({embedBytes(host, summary, "hone.summary"), types.getInt64(summary.size()), image,
                 types.getInt64(imageSize)});
  return ConstantStruct::getAnon(fields);
}

Constant *embedTable(Module &host, ArrayRef<Constant *> rows) {
  if (rows.empty())
    return nullPointer(host);
  Constant *table = ConstantStruct::getAnon(rows);
  return new GlobalVariable(host, table->getType(), true, GlobalValue::PrivateLinkage, table, "hone.kernels");
}

/// Embeds the object's HoneObject.
GlobalVariable *embedObject(Module &host, const Rows &rows, const std::string &runtimePath) {
  IRBuilder<> types(host.getContext());
  Constant *object = ConstantStruct::getAnon(
      {nullPointer(host), embedTable(host, rows.kernels), types.getInt64(rows.kernels.size()),
       embedBytes(host, runtimePath, "hone.runtime"), embedTable(host, rows.linkedKernels),
       types.getInt64(rows.linkedKernels.size())});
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
  std::unique_ptr<Module> shim = ir::loadInstalledBitcode(host, path);
  for (GlobalObject &object : shim->global_objects())
    if (!object.isDeclaration() && !object.hasLocalLinkage()) {
      object.setLinkage(GlobalValue::LinkOnceODRLinkage);
      object.setVisibility(GlobalValue::HiddenVisibility);
      object.setComdat(shim->getOrInsertComdat(object.getName()));
    }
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

void linkShim(Module &host, const Rows &rows, bool deviceRecurses, const std::filesystem::path &prefix) {
  std::unique_ptr<Module> shim = loadShim(host, prefix / "lib/hone/shim.bc");
  redirectCalls(host, *shim);
  // Early and late, as the program's own constructors and destructors may launch kernels.
  constexpr int priority = 101;
  if (!rows.kernels.empty() || !rows.linkedKernels.empty()) {
    GlobalVariable *object = embedObject(host, rows, prefix / "lib/hone/libhone_runtime.so.1");
    appendToGlobalCtors(host, makeCaller(host, *shim->getFunction("__hone_v4_register"), {object}), priority);
    appendToGlobalCtors(host, makeCaller(host, *shim->getFunction("__hone_v4_start"), {}), priority + 1);
    appendToGlobalDtors(host, makeCaller(host, *shim->getFunction("__hone_v4_unregister"), {}), priority);
  }
  if (deviceRecurses)
    appendToGlobalCtors(host, makeCaller(host, *shim->getFunction("__hone_v4_noteRecursion"), {}), priority);
  if (Linker::linkModules(host, std::move(shim), Linker::LinkOnlyNeeded))
    fail("cannot link the launch shim into {}", host.getSourceFileName());
}

} // namespace

void routeLaunches(Module &host, std::span<const summary::SpecializationImage> images, bool deviceRecurses,
                   const std::filesystem::path &prefix) {
  const std::vector<RegisteredKernel> kernels = registeredKernels(host);
  Rows rows;
  for (const summary::SpecializationImage &image : images) {
    if (kernels.empty() && !image.forLink)
      continue;
    Constant *bitcode = embedImage(host, image);
    for (const RegisteredKernel &kernel : kernels)
      if (const auto summary = image.summaries.find(kernel.deviceName); summary != image.summaries.end())
        rows.kernels.push_back(makeRow(host, {kernel.stub}, summary->second, bitcode, image.bitcode.size()));
  }
  linkShim(host, rows, deviceRecurses, prefix);
}

void registerLinkedKernels(Module &host, std::span<const LinkedKernels> linked,
                           const std::filesystem::path &prefix) {
  Rows rows;
  for (const auto &[bitcode, kernels] : linked) {
    Constant *image = kernels.empty() ? nullptr : embedBytes(host, bitcode, "hone.image");
    for (const auto &[imageDigest, name, summary] : kernels)
      rows.linkedKernels.push_back(
          makeRow(host, {embedBytes(host, imageDigest, "hone.digest"), embedBytes(host, name, "hone.name")},
                  summary, image, bitcode.size()));
  }
  if (!rows.linkedKernels.empty())
    linkShim(host, rows, /*deviceRecurses=*/false, prefix);
}

} // namespace hone::host
