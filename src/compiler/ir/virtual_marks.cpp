#include "compiler/ir/virtual_marks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral optionsName = "hone.virtual";

uint64_t numberIn(const MDNode &node, unsigned position) {
  return mdconst::extract<ConstantInt>(node.getOperand(position))->getZExtValue();
}

} // namespace

std::string classMadeBy(const Function &function) {
  const std::string name = function.getName().str();
  ItaniumPartialDemangler demangler;
  // Two classes in one function can have the same name.
  if (name.starts_with("_ZZ") || demangler.partialDemangle(name.c_str()) || !demangler.isCtorOrDtor())
    return {};
  using Text = std::unique_ptr<char, decltype(&std::free)>;
  const Text own(demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  const Text owner(demangler.getFunctionDeclContextName(nullptr, nullptr), std::free);
  return own && owner && *own != '~' ? owner.get() : "";
}

SmallVector<GlobalVariable *> vtablesOf(Module &module) {
  SmallVector<GlobalVariable *> vtables;
  for (GlobalVariable &variable : module.globals())
    if (variable.getName().starts_with("_ZTV") || variable.getName().starts_with("_ZTC"))
      vtables.push_back(&variable);
  return vtables;
}

std::optional<VtableMark> markOf(const GlobalVariable &vtable) {
  const MDNode *mark = vtable.getMetadata(marks::vtable);
  if (!mark)
    return std::nullopt;
  return VtableMark{cast<MDString>(mark->getOperand(0))->getString(), numberIn(*mark, 1)};
}

bool isMarkedVirtual(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isIndirectCall() && call->hasFnAttr(marks::staticClass);
}

void recordVirtualOptions(Module &module, const protocol::VirtualOptions &options, bool replace) {
  IRBuilder<> types(module.getContext());
  const auto number = [&](auto value) -> Metadata * {
    return ConstantAsMetadata::get(types.getInt32(static_cast<uint32_t>(value)));
  };
  NamedMDNode *list = module.getOrInsertNamedMetadata(optionsName);
  if (replace)
    list->clearOperands();
  list->addOperand(MDNode::get(module.getContext(), {number(options.mode), number(options.arenaMebibytes),
                                                     number(options.isOnlyModule)}));
}

protocol::VirtualOptions virtualOptionsOf(const Module &module) {
  std::optional<protocol::VirtualOptions> chosen;
  if (const NamedMDNode *list = module.getNamedMetadata(optionsName))
    for (const MDNode *node : list->operands())
      if (const auto mode = static_cast<protocol::VirtualMode>(numberIn(*node, 0));
          !chosen || mode < chosen->mode)
        chosen = {mode, static_cast<unsigned>(numberIn(*node, 1)), numberIn(*node, 2) != 0};
  return chosen.value_or(protocol::VirtualOptions());
}

} // namespace hone::ir
