#include "compiler/analysis/module_state.h"

#include "compiler/analysis/address_identity.h"
#include "compiler/analysis/code_addresses.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "support/error.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

namespace hone::analysis {
namespace {

using Globals = SetVector<GlobalValue *>;

void collectGlobals(Value *value, Globals &globals) {
  if (auto *global = dyn_cast<GlobalValue>(value))
    globals.insert(global);
  else if (isa<ConstantExpr, ConstantAggregate>(value))
    for (Value *operand : cast<Constant>(value)->operands())
      collectGlobals(operand, globals);
}

/// The variables that it names, and the functions whose address it takes.
Globals globalsOf(Instruction &instruction) {
  Globals globals;
  for (Use &operand : instruction.operands())
    if (const auto *call = dyn_cast<CallBase>(&instruction); !call || !call->isCallee(&operand))
      collectGlobals(operand, globals);
  return globals;
}

Globals globalsOf(Function &function) {
  Globals globals;
  for (Instruction &instruction : instructions(function))
    globals.set_union(globalsOf(instruction));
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
  return variable.getAddressSpace() == ir::sharedSpace ||
         (variable.isConstant() && variable.hasDefinitiveInitializer() && variable.hasGlobalUnnamedAddr() &&
          globalsInValueOf(variable).empty() &&
          !findAddressObserver(variable, [](const User &) { return true; }));
}

ir::Refusal refuseCode(Instruction &instruction) {
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    const Function *callee = call->getCalledFunction();
    if (!callee && !call->isInlineAsm() && !call->hasFnAttr(foreignCallAttribute))
      return ir::refuse(*call, "it makes an indirect call",
                        "define the functions that it may call in this file");
    if (callee && ((callee->isDeclaration() && !isSystemCall(*callee)) || callee->isInterposable()))
      return ir::refuse(
          *call, "it calls " + demangle(callee->getName()) + ", which another module may define",
          "define that function in this file, or have honecc compile and link the file that does");
    const ptx::Effects effects = ir::inlinePtxEffects(*call);
    if (effects.has(ptx::Effect::Unparsed))
      return ir::refuse(*call, "Hone cannot parse its inline PTX",
                        "put whole instructions in each statement");
    if (effects.has(ptx::Effect::DeclaresVariable))
      return ir::refuse(*call, "its inline PTX declares a variable", "declare it as a __device__ variable");
  }
  return {};
}

ir::Refusal refuseAddresses(Instruction &instruction) {
  for (const GlobalValue *global : globalsOf(instruction))
    if (!isa<GlobalVariable>(global))
      return ir::refuse(instruction, "it takes the address of " + demangle(global->getName()),
                        "take the address in a kernel of its own");
  if (needsConstantBank(instruction))
    return ir::refuse(instruction,
                      "it tests or converts an address of constant memory, which each module has its own of",
                      "do that in a kernel of its own");
  return {};
}

/// A variant reads a __constant__ variable through its global address, which is another.
ir::Refusal refuseConstantAddress(const GlobalVariable &variable, ArrayRef<Function *> functions) {
  const User *observer = findAddressObserver(variable, [&](const User &user) {
    return isa<Instruction>(user) && is_contained(functions, cast<Instruction>(user).getFunction());
  });
  if (!observer)
    return {};
  return ir::refuse(*cast<Instruction>(observer),
                    "it stores or tests the address of " + demangle(variable.getName()) +
                        ", which is __constant__",
                    "pass an index instead, or make the variable __device__");
}

bool reaches(Function &function, const GlobalVariable &variable) {
  return any_of(reachableFunctions(function),
                [&](Function *reached) { return is_contained(globalsOf(*reached), &variable); });
}

void markLoadsReadOnly(const GlobalVariable &variable, Function &kernel) {
  for (Instruction &instruction : instructions(kernel))
    if (auto *load = dyn_cast<LoadInst>(&instruction);
        load && load->isSimple() && getUnderlyingObjectAggressive(load->getPointerOperand()) == &variable)
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(kernel.getContext(), {}));
}

/// Replaces the function by one with more parameters. Its calls pass poison for them.
Function &addAddressParameters(Function &function, size_t count) {
  auto *address = PointerType::get(function.getContext(), ir::globalSpace);
  SmallVector<Type *> types(function.getFunctionType()->params());
  types.append(count, address);
  Function &extended = *Function::Create(FunctionType::get(function.getReturnType(), types, false),
                                         function.getLinkage(), "", function.getParent());
  extended.copyAttributesFrom(&function);
  extended.removeFnAttr(Attribute::Memory);
  extended.copyMetadata(&function, 0);
  extended.takeName(&function);
  extended.splice(extended.begin(), &function);
  for (auto [old, added] : zip_first(function.args(), extended.args()))
    old.replaceAllUsesWith(&added);
  for (User *user : make_early_inc_range(function.users())) {
    auto *call = cast<CallInst>(user);
    SmallVector<Value *> arguments(call->args());
    arguments.append(count, PoisonValue::get(address));
    CallInst *longer = IRBuilder<>(call).CreateCall(&extended, arguments);
    longer->setCallingConv(call->getCallingConv());
    longer->setAttributes(call->getAttributes().removeFnAttribute(call->getContext(), Attribute::Memory));
    call->replaceAllUsesWith(longer);
    call->eraseFromParent();
  }
  function.eraseFromParent();
  return extended;
}

void replaceByParameter(GlobalVariable &variable, Argument &address) {
  Function &function = *address.getParent();
  address.addAttr(Attribute::getWithAlignment(function.getContext(), variable.getAlign().valueOrOne()));
  if (variable.isConstant())
    markLoadsReadOnly(variable, function);
  IRBuilder<> builder(&function.getEntryBlock().front());
  variable.replaceUsesWithIf(builder.CreateAddrSpaceCast(&address, variable.getType()), [&](const Use &use) {
    return isa<Instruction>(use.getUser()) && cast<Instruction>(use.getUser())->getFunction() == &function;
  });
}

} // namespace

bool isSystemCall(const Function &function) {
  return function.isIntrinsic() || function.getName().starts_with("hone.sealed.") ||
         is_contained({"vprintf", "malloc", "free", "__assertfail"}, function.getName());
}

StateUse findStateUse(Function &kernel) {
  if (!kernel.getParent()->getModuleInlineAsm().empty())
    return {.refusal = protocol::Remark{"its file has inline PTX outside functions", ir::lineOf(kernel),
                                        "move the kernel to another file"}};
  const SmallVector<Function *> functions = reachableFunctions(kernel);
  for (const auto check : {refuseCode, refuseAddresses})
    for (Function *function : functions)
      for (Instruction &instruction : instructions(function))
        if (ir::Refusal refusal = check(instruction))
          return {.refusal = refusal};
  if (kernel.isInterposable())
    return {.refusal = protocol::Remark{"another module may define it too", ir::lineOf(kernel),
                                        "do not declare it weak"}};
  Globals globals;
  for (Function *function : functions)
    globals.set_union(globalsOf(*function));
  StateUse use;
  for (GlobalValue *global : globals)
    if (auto &variable = cast<GlobalVariable>(*global); !canCopy(variable)) {
      if (variable.getAddressSpace() == ir::constantSpace)
        if (ir::Refusal refusal = refuseConstantAddress(variable, functions))
          return {.refusal = refusal};
      use.variables.push_back(variable.getName().str());
    }
  return use;
}

void hideDeviceFunctions(Module &module) {
  internalizeModule(module, [](const GlobalValue &value) {
    const auto *function = dyn_cast<Function>(&value);
    return !function || ir::isKernel(*function);
  });
}

void hideInlineFunctions(Module &module) {
  for (Function &function : module)
    if (function.hasLinkOnceODRLinkage() && !ir::isKernel(function) &&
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

void moveOutOfConstantBank(GlobalVariable &variable) {
  auto *moved = new GlobalVariable(*variable.getParent(), variable.getValueType(), /*isConstant=*/true,
                                   variable.getLinkage(),
                                   variable.hasInitializer() ? variable.getInitializer() : nullptr, "",
                                   &variable, GlobalValue::NotThreadLocal, ir::globalSpace);
  moved->copyAttributesFrom(&variable);
  moved->setComdat(variable.getComdat());
  moved->copyMetadata(&variable, 0);
  moved->takeName(&variable);
  Constant *generic = ConstantExpr::getAddrSpaceCast(moved, PointerType::getUnqual(moved->getContext()));
  variable.removeDeadConstantUsers();
  for (User *user : make_early_inc_range(variable.users())) {
    auto *cast = dyn_cast<AddrSpaceCastOperator>(user);
    if (!cast || cast->getDestAddressSpace() != ir::genericSpace)
      fail("{} is read in a way that needs the constant bank", moved->getName().str());
    cast->replaceAllUsesWith(generic);
    if (auto *instruction = dyn_cast<Instruction>(cast))
      instruction->eraseFromParent();
  }
  variable.removeDeadConstantUsers();
  variable.eraseFromParent();
}

void keepInOwnBank(Module &module, StringRef name) {
  GlobalVariable &variable = *module.getNamedGlobal(name);
  variable.setInitializer(Constant::getNullValue(variable.getValueType()));
  variable.setExternallyInitialized(true);
  variable.setComdat(nullptr);
  variable.setLinkage(GlobalValue::ExternalLinkage);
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
      if (!ir::isKernel(function) && reaches(function, *variable) && !isRecursive(function)) {
        function.removeFnAttr(Attribute::NoInline);
        function.addFnAttr(Attribute::AlwaysInline);
      }
  }
  // The others were linked in only for the values that are gone now, and must not outlive them.
  for (GlobalVariable &variable : module.globals())
    if (!variable.isDeclaration() && !is_contained(variables, variable.getName()))
      variable.setLinkage(GlobalValue::InternalLinkage);
  // Another module can read the constant bank only through global addresses. They move only now, as one
  // variable's value may have held the address of another.
  for (const std::string &name : variables)
    if (GlobalVariable *variable = module.getNamedGlobal(name);
        variable->getAddressSpace() == ir::constantSpace)
      moveOutOfConstantBank(*variable);
}

Function &passVariables(Function &kernel, std::span<const std::string> variables) {
  Module &module = *kernel.getParent();
  // The kernel takes them all, and any other function those that it needs.
  SmallVector<std::pair<Function *, SmallVector<StringRef>>> needs;
  for (Function *function : reachableFunctions(kernel)) {
    SmallVector<StringRef> names;
    for (const std::string &name : variables)
      if (const GlobalVariable *variable = module.getNamedGlobal(name);
          function == &kernel || (variable && reaches(*function, *variable)))
        names.push_back(name);
    if (function == &kernel || !names.empty())
      needs.emplace_back(function, names);
  }
  for (auto &[function, names] : needs)
    function = &addAddressParameters(*function, names.size());
  const auto addressIn = [&](Function &function, StringRef name) {
    const SmallVector<StringRef> &names =
        find_if(needs, [&](const auto &need) { return need.first == &function; })->second;
    return function.getArg(function.arg_size() - (names.end() - find(names, name)));
  };

  for (const auto &[function, names] : needs)
    for (const auto &[position, name] : enumerate(names))
      for (User *user : function->users()) {
        auto &call = cast<CallBase>(*user);
        call.setArgOperand(call.arg_size() - names.size() + position, addressIn(*call.getFunction(), name));
      }

  for (const std::string &name : variables)
    if (GlobalVariable *variable = module.getNamedGlobal(name)) {
      convertUsersOfConstantsToInstructions(variable);
      variable->removeDeadConstantUsers();
      for (const auto &[function, names] : needs)
        if (is_contained(names, name))
          replaceByParameter(*variable, *addressIn(*function, name));
      if (!variable->use_empty())
        fail("{} is used outside the kernel's calls", name);
      variable->eraseFromParent();
    }
  return *needs.front().first;
}

} // namespace hone::analysis
