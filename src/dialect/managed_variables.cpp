// The host's `int total` becomes `int *total`, registered with __cudaRegisterManagedVar, and each function
// that uses it has the runtime load the module first. nvcc's objects do the same, so the two can share
// variables.
#include "dialect/lowering_steps.h"
#include "dialect/marks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Returns the __managed__ variables, and removes the marks that attributes.h left on them.
SmallVector<GlobalVariable *> takeManagedVariables(Module &module) {
  SmallVector<GlobalVariable *> variables;
  for (GlobalVariable &variable : module.globals())
    if (variable.getSection() == marks::managed) {
      variable.setSection("");
      variables.push_back(&variable);
    }
  return variables;
}

/// Stores the fatbin's handle as soon as the runtime gives it, with and without relocatable code.
GlobalVariable *captureHandle(Function &registerGlobals) {
  IRBuilder<> builder(&registerGlobals.getEntryBlock(), registerGlobals.getEntryBlock().begin());
  auto *handle = new GlobalVariable(*registerGlobals.getParent(), builder.getPtrTy(), /*isConstant=*/false,
                                    GlobalValue::InternalLinkage,
                                    ConstantPointerNull::get(builder.getPtrTy()), "hone.managed.handle");
  builder.CreateStore(registerGlobals.getArg(0), handle);
  return handle;
}

/// `ptr (ptr pointer)`: loads the module if `pointer` is still null, and returns its value.
Function *makeAccessor(Module &host, GlobalVariable *handle) {
  LLVMContext &context = host.getContext();
  IRBuilder<> builder(context);
  Type *pointerType = builder.getPtrTy();
  Function *accessor = Function::Create(FunctionType::get(pointerType, {pointerType}, /*isVarArg=*/false),
                                        GlobalValue::InternalLinkage, "hone.managed.address", host);
  BasicBlock *entry = BasicBlock::Create(context, "", accessor),
             *load = BasicBlock::Create(context, "", accessor),
             *done = BasicBlock::Create(context, "", accessor);
  builder.SetInsertPoint(entry);
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateLoad(pointerType, accessor->getArg(0))), load,
                       done);
  builder.SetInsertPoint(load);
  builder.CreateCall(host.getOrInsertFunction("__cudaInitModule", builder.getInt8Ty(), pointerType),
                     builder.CreateLoad(pointerType, handle));
  builder.CreateBr(done);
  builder.SetInsertPoint(done);
  builder.CreateRet(builder.CreateLoad(pointerType, accessor->getArg(0)));
  return accessor;
}

void redirectUse(Use &use, GlobalVariable *pointer, Function *accessor) {
  auto *user = cast<Instruction>(use.getUser());
  if (auto *call = dyn_cast<CallInst>(user);
      call && call->getCalledOperand()->getName() == "__cudaRegisterVar") {
    call->setCalledFunction(
        user->getModule()->getOrInsertFunction("__cudaRegisterManagedVar", call->getFunctionType()));
    use.set(pointer);
    return;
  }
  if (const auto *phi = dyn_cast<PHINode>(user))
    user = phi->getIncomingBlock(use)->getTerminator();
  use.set(IRBuilder<>(user).CreateCall(accessor, pointer));
}

} // namespace

void markManagedVariables(Module &device) {
  LLVMContext &context = device.getContext();
  for (GlobalVariable *variable : takeManagedVariables(device))
    device.getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(
            MDNode::get(context, {ValueAsMetadata::get(variable), MDString::get(context, "managed"),
                                  ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1))}));
}

void redirectManagedVariables(Module &host) {
  const SmallVector<GlobalVariable *> variables = takeManagedVariables(host);
  if (variables.empty())
    return;
  LLVMContext &context = host.getContext();
  Function *registerGlobals = host.getFunction("__cuda_register_globals");
  if (!registerGlobals)
    return reportError(*variables.front(),
                       "a file that uses an extern __managed__ variable must define a kernel or a device "
                       "variable; add one, or reach the variable through a function");
  Function *accessor = makeAccessor(host, captureHandle(*registerGlobals));
  PointerType *pointerType = PointerType::getUnqual(context);
  for (GlobalVariable *variable : variables) {
    auto *pointer =
        new GlobalVariable(host, pointerType, /*isConstant=*/false, variable->getLinkage(),
                           variable->isDeclaration() ? nullptr : ConstantPointerNull::get(pointerType));
    pointer->takeName(variable);
    pointer->setComdat(variable->getComdat());
    convertUsersOfConstantsToInstructions({variable});
    if (const auto constant = find_if_not(variable->users(), IsaPred<Instruction>);
        constant != variable->user_end())
      return reportError(**constant, "the address of __managed__ variable " + demangle(pointer->getName()) +
                                         " is not a constant; take it in a function");
    for (Use &use : make_early_inc_range(variable->uses()))
      redirectUse(use, pointer, accessor);
    variable->eraseFromParent();
  }
}

} // namespace hone::dialect
