// Before:  define @_Z19__device_stub__fillPi
// After:   define @_Z4fillPi, which is the name that nvcc gives it.

#include "compiler/host/kernel_stubs.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::host {
namespace {

constexpr StringLiteral stubPrefix = "__device_stub__";

/// The kernel's own symbol, if `symbol` is Clang's name for a stub.
std::optional<std::string> kernelOfStub(std::string_view symbol) {
  if (symbol.starts_with(stubPrefix))
    return std::string(symbol.substr(stubPrefix.size()));
  if (symbol.find(stubPrefix) == symbol.npos)
    return std::nullopt;
  std::string name(symbol);
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction())
    return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> text(demangler.getFunctionBaseName(nullptr, nullptr),
                                                         std::free);
  const auto mangled = [](StringRef word) { return (Twine(word.size()) + word).str(); };
  StringRef base = text.get();
  const std::string old = mangled(base);
  const size_t at = name.find(old);
  if (at == name.npos || !base.consume_front(stubPrefix))
    return std::nullopt;
  return name.replace(at, old.size(), mangled(base));
}

/// Makes a shared library's own uses of a stub bind to its own definition. Two libraries may have kernels of
/// one name, and each must register and launch its own.
void bindLocally(Function &stub) {
  const Module &host = *stub.getParent();
  if (host.getPICLevel() == PICLevel::NotPIC || host.getPIELevel() != PIELevel::Default ||
      !stub.hasExternalLinkage() || !stub.hasDefaultVisibility())
    return;
  const std::string name = stub.getName().str();
  stub.setName(name + ".local");
  GlobalAlias::create(GlobalValue::ExternalLinkage, name, &stub);
  stub.setLinkage(GlobalValue::InternalLinkage);
}

void exportStub(Function &stub, const std::string &kernel) {
  stub.setName(kernel);
  if (stub.isDeclarationForLinker())
    return;
  if (stub.hasComdat())
    stub.setComdat(stub.getParent()->getOrInsertComdat(kernel));
  bindLocally(stub);
}

void hideVariables(Module &host) {
  for (const char *name : {"__cudaRegisterVar", "__cudaRegisterManagedVar"})
    if (Function *registration = host.getFunction(name))
      for (User *user : registration->users())
        if (auto *variable = dyn_cast<GlobalVariable>(user->getOperand(1));
            variable && !variable->hasLocalLinkage())
          variable->setVisibility(GlobalValue::HiddenVisibility);
}

} // namespace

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

void exportKernelStubs(Module &host, const StubOptions &options) {
  for (const auto &[stub, deviceName] : registeredKernels(host)) {
    // Were the linker to merge the stubs of a template, one address would stand for kernels in several
    // modules, each with its own options and static variables. nvcc keeps them apart too.
    if (options.localTemplates && stub->hasLinkOnceLinkage()) {
      stub->setComdat(nullptr);
      stub->setLinkage(GlobalValue::InternalLinkage);
    }
    if (options.hidden && !stub->hasLocalLinkage())
      stub->setVisibility(GlobalValue::HiddenVisibility);
  }
  if (options.hidden)
    hideVariables(host);
  for (Function &function : host)
    if (!function.hasLocalLinkage())
      if (const auto kernel = kernelOfStub(function.getName()); kernel && !host.getNamedValue(*kernel))
        exportStub(function, *kernel);
}

} // namespace hone::host
