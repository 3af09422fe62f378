#include "passes/module_state.h"

#include "passes/address_spaces.h"
#include "passes/memory_accesses.h"
#include "passes/parameter_fields.h"
#include "passes/sealed.h"
#include "support/error.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace hone {
namespace {

using Globals = SetVector<GlobalValue *>;

void collectGlobals(Value *value, Globals &globals) {
  if (auto *global = dyn_cast<GlobalValue>(value))
    globals.insert(global);
  else if (isa<ConstantExpr, ConstantAggregate>(value))
    for (Value *operand : cast<Constant>(value)->operands())
      collectGlobals(operand, globals);
}

/// The variables that the function names, and the functions whose address it takes.
Globals globalsOf(Function &function) {
  Globals globals;
  for (Instruction &instruction : instructions(function))
    for (Use &operand : instruction.operands())
      if (const auto *call = dyn_cast<CallBase>(&instruction); !call || !call->isCallee(&operand))
        collectGlobals(operand, globals);
  return globals;
}

Globals globalsInValueOf(GlobalVariable &variable) {
  Globals globals;
  if (variable.hasInitializer())
    collectGlobals(variable.getInitializer(), globals);
  return globals;
}

/// A copy in another module behaves as the original does.
bool canCopy(GlobalVariable &variable) {
  return variable.getAddressSpace() == sharedSpace ||
         (variable.isConstant() && variable.hasDefinitiveInitializer() && variable.hasGlobalUnnamedAddr() &&
          globalsInValueOf(variable).empty());
}

std::string refuseCode(Function &function) {
  if ((function.isDeclaration() && !isSystemCall(function)) || function.isInterposable())
    return "it calls " + demangle(function.getName()) + ", which another module may define";
  static const Regex declaresVariable(R"((^|[[:space:];{])\.(global|const)[[:space:]])");
  for (Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallBase>(&instruction)) {
      const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand());
      if (!code && !call->getCalledFunction())
        return "it makes an indirect call";
      if (code && declaresVariable.match(code->getAsmString()))
        return "its inline PTX declares a variable";
    }
  return {};
}

bool isRecursive(Function &function) {
  return any_of(reachableFunctions(function), [&](const Function *reached) {
    return any_of(function.users(), [&](const User *user) {
      const auto *call = dyn_cast<CallBase>(user);
      return call && call->getFunction() == reached;
    });
  });
}

bool reaches(Function &function, const GlobalVariable &variable) {
  return any_of(reachableFunctions(function),
                [&](Function *reached) { return is_contained(globalsOf(*reached), &variable); });
}

std::string refuseVariable(GlobalVariable &variable, ArrayRef<Function *> functions) {
  if (any_of(globalsInValueOf(variable), IsaPred<Function>))
    return "it uses a table of functions, such as a vtable";
  for (Function *function : functions)
    if (isRecursive(*function) && reaches(*function, variable))
      return "a recursive function uses " + demangle(variable.getName());
  return {};
}

/// Loads of constant memory become read-only loads of global memory.
void replaceConstantVariable(GlobalVariable &variable, Argument &address, Function &kernel) {
  for (Instruction &instruction : instructions(kernel))
    if (auto *load = dyn_cast<LoadInst>(&instruction);
        load && load->isSimple() && getUnderlyingObjectAggressive(load->getPointerOperand()) == &variable)
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(kernel.getContext(), {}));
  for (User *user : make_early_inc_range(variable.users())) {
    auto *cast = dyn_cast<AddrSpaceCastInst>(user);
    if (!cast || cast->getDestAddressSpace() != genericSpace)
      fail("{} is read in a way that needs the constant bank", variable.getName().str());
    cast->setOperand(0, &address);
  }
}

} // namespace

bool isSystemCall(const Function &function) {
  return function.isIntrinsic() || function.getName().starts_with("hone.sealed.") ||
         is_contained({"vprintf", "malloc", "free", "__assertfail"}, function.getName());
}

StateUse findStateUse(Function &kernel) {
  if (!kernel.getParent()->getModuleInlineAsm().empty())
    return {.refusal = "its file has inline PTX outside functions"};
  const SmallVector<Function *> functions = reachableFunctions(kernel);
  Globals globals;
  for (Function *function : functions) {
    if (std::string refusal = refuseCode(*function); !refusal.empty())
      return {.refusal = refusal};
    globals.set_union(globalsOf(*function));
  }
  StateUse use;
  for (GlobalValue *global : globals) {
    auto *variable = dyn_cast<GlobalVariable>(global);
    if (!variable)
      return {.refusal = "it takes the address of " + demangle(global->getName())};
    if (canCopy(*variable))
      continue;
    if (std::string refusal = refuseVariable(*variable, functions); !refusal.empty())
      return {.refusal = refusal};
    use.variables.push_back(variable->getName().str());
  }
  return use;
}

void hideDeviceFunctions(Module &module) {
  internalizeModule(module, [](const GlobalValue &value) {
    const auto *function = dyn_cast<Function>(&value);
    return !function || isKernel(*function);
  });
}

void hideInlineFunctions(Module &module) {
  for (Function &function : module)
    if (function.hasLinkOnceODRLinkage() && !isKernel(function) &&
        (function.hasGlobalUnnamedAddr() || !function.hasAddressTaken())) {
      function.setComdat(nullptr);
      function.setLinkage(GlobalValue::InternalLinkage);
    }
}

void exportStaticVariables(Module &module, const std::string &unitIdentity) {
  for (GlobalVariable &variable : module.globals())
    if (variable.hasLocalLinkage() && !canCopy(variable)) {
      variable.setName(variable.getName() + "$" + unitIdentity);
      variable.setLinkage(GlobalValue::ExternalLinkage);
    }
}

void nameVariablesForPtx(Module &module) {
  const auto isValid = [](char letter) { return isAlnum(letter) || letter == '_' || letter == '$'; };
  for (GlobalVariable &variable : module.globals())
    if (variable.hasLocalLinkage() && !all_of(variable.getName(), isValid)) {
      std::string name = variable.getName().str();
      std::ranges::replace_if(name, std::not_fn(isValid), '$');
      // LLVM would put a dot before the number that makes a name unique.
      while (module.getNamedValue(name))
        name += '$';
      variable.setName(name);
    }
}

void detachVariables(Module &module, std::span<const std::string> variables) {
  for (const std::string &name : variables) {
    GlobalVariable *variable = module.getNamedGlobal(name);
    // A value that nothing can change still folds.
    if (!variable->isConstant() || !variable->hasDefinitiveInitializer() ||
        !globalsInValueOf(*variable).empty()) {
      variable->setInitializer(nullptr);
      variable->setComdat(nullptr);
      variable->setLinkage(GlobalValue::ExternalLinkage);
    }
    for (Function &function : module)
      if (!isKernel(function) && reaches(function, *variable)) {
        function.removeFnAttr(Attribute::NoInline);
        function.addFnAttr(Attribute::AlwaysInline);
      }
  }
}

Function &passVariables(Function &kernel, std::span<const std::string> variables) {
  Module &module = *kernel.getParent();
  SmallVector<Type *> types(kernel.getFunctionType()->params());
  types.append(variables.size(), PointerType::get(module.getContext(), globalSpace));
  Function &extended = *Function::Create(FunctionType::get(kernel.getReturnType(), types, false),
                                         kernel.getLinkage(), "", module);
  extended.copyAttributesFrom(&kernel);
  extended.copyMetadata(&kernel, 0);
  extended.takeName(&kernel);
  extended.splice(extended.begin(), &kernel);
  for (auto [old, added] : zip_first(kernel.args(), extended.args()))
    old.replaceAllUsesWith(&added);
  kernel.eraseFromParent();

  for (auto [name, address] :
       zip_equal(variables, drop_begin(extended.args(), types.size() - variables.size()))) {
    GlobalVariable *variable = module.getNamedGlobal(name);
    if (!variable)
      continue;
    address.addAttr(Attribute::getWithAlignment(module.getContext(), variable->getAlign().valueOrOne()));
    convertUsersOfConstantsToInstructions(variable);
    variable->removeDeadConstantUsers();
    if (any_of(variable->users(), [&](const User *user) {
          return !isa<Instruction>(user) || cast<Instruction>(user)->getFunction() != &extended;
        }))
      fail("{} is used by a function that cannot be inlined", name);
    if (variable->getAddressSpace() == constantSpace) {
      replaceConstantVariable(*variable, address, extended);
    } else {
      IRBuilder<> builder(&extended.getEntryBlock().front());
      variable->replaceAllUsesWith(builder.CreateAddrSpaceCast(&address, variable->getType()));
    }
    variable->eraseFromParent();
  }
  return extended;
}

} // namespace hone
