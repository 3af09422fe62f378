// Before:  %p = load ptr, ptr %table       After:  %p = load ptr, ptr %table
//          %x = load float, ptr %p                 %g = addrspacecast %p to ptr addrspace(1)
//                                                  %x = load float, ptr (addrspacecast %g to ptr)
//
// LLVM's inference follows a pointer within a function, from a variable or a kernel's parameter. This pass
// gives it more to start from: the parameter of a function whose callers agree, and pointers that come from
// memory. Shared and local addresses mean something only in the launch that made them. So if a kernel lets
// none out of its registers, whatever it loads is global.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/module_state.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

#include <fmt/format.h>

using namespace llvm;

namespace hone::optimize {
namespace {

bool isReadFromLaunch(const Value *value) {
  const auto *load = dyn_cast<LoadInst>(value);
  auto *parameter = load ? dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand(), 0)) : nullptr;
  return parameter && parameter->hasByValAttr() && ir::isKernel(*parameter->getParent()) &&
         !ir::usesOfStruct(const_cast<Argument &>(*parameter)).escapes;
}

/// The one space that a pointer can be in, or the generic space.
unsigned spaceOf(const Value *pointer, bool loadedAreGlobal) {
  SmallVector<const Value *> pending = {pointer};
  SmallPtrSet<const Value *, 16> seen;
  SmallSet<unsigned, 2> spaces;
  while (!pending.empty() && spaces.size() < 2) {
    const Value *value = pending.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    const auto *parameter = dyn_cast<Argument>(value);
    const Function *function = parameter ? parameter->getParent() : nullptr;
    if (!ir::isGenericPointer(*value)) {
      spaces.insert(value->getType()->getPointerAddressSpace());
    } else if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(value)) {
      pending.push_back(cast<User>(value)->getOperand(0));
    } else if (isa<PHINode, SelectInst>(value)) {
      append_range(pending, ir::choicesOf(*cast<Instruction>(value)));
    } else if (isa<AllocaInst>(value)) {
      spaces.insert(ir::localSpace);
    } else if (parameter && !parameter->hasByValAttr() && !ir::isKernel(*function) &&
               function->hasLocalLinkage() && !function->hasAddressTaken()) {
      for (const User *caller : function->users())
        if (const auto *call = dyn_cast<CallBase>(caller))
          pending.push_back(call->getArgOperand(parameter->getArgNo()));
    } else {
      // Only the global space has the same null pointer as the generic one.
      const bool isGlobal = isa<ConstantPointerNull, UndefValue>(value) || isReadFromLaunch(value) ||
                            (parameter && ir::isKernel(*function) && !parameter->hasByValAttr()) ||
                            (loadedAreGlobal && (isa<LoadInst, ExtractValueInst>(value) ||
                                                 Operator::getOpcode(value) == Instruction::IntToPtr));
      spaces.insert(isGlobal ? ir::globalSpace : ir::genericSpace);
    }
  }
  return spaces.size() == 1 ? *spaces.begin() : ir::genericSpace;
}

bool namesOtherSpace(const Value *value) {
  if (const auto *variable = dyn_cast<GlobalValue>(value))
    return variable->getAddressSpace() != ir::globalSpace && variable->getAddressSpace() != ir::genericSpace;
  return isa<ConstantExpr, ConstantAggregate>(value) &&
         any_of(cast<Constant>(value)->operand_values(), namesOtherSpace);
}

/// Whether the pointer stays a pointer in a register.
bool keepsPointer(const Use &use) {
  const User *user = use.getUser();
  if (const auto *call = dyn_cast<CallBase>(user)) {
    const Function *callee = call->getCalledFunction();
    return call->isCallee(&use) ||
           (callee &&
            ((!callee->isDeclaration() && !callee->isVarArg()) || callee->getName() == "vprintf")) ||
           (call->isArgOperand(&use) && call->doesNotCapture(call->getArgOperandNo(&use)));
  }
  if (isa<StoreInst>(user))
    return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user))
    return use.getOperandNo() == 0;
  return isa<LoadInst, ICmpInst, GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst, FreezeInst>(
             user) &&
         !user->getType()->isVectorTy();
}

bool mayLeakOtherSpace(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    const Function *callee = call->getCalledFunction();
    if (call->isInlineAsm()) {
      if (ir::inlinePtxEffects(*call).has(ptx::Effect::ConvertsAddress))
        return true;
    } else if (!callee || callee->isInterposable() ||
               (callee->isDeclaration() && !analysis::isSystemCall(*callee))) {
      return true;
    }
  }
  return any_of(instruction.operands(), [](const Use &use) {
    return use->getType()->isPointerTy() ? !keepsPointer(use) && spaceOf(use, true) != ir::globalSpace
                                         : namesOtherSpace(use);
  });
}

bool loadsOnlyGlobalPointers(Function &function) {
  if (!ir::isKernel(function))
    return false;
  const auto leaks = [](const Function *reached) { return any_of(instructions(reached), mayLeakOtherSpace); };
  // An address of constant memory outlives its launch, so any kernel or initial value may have stored it.
  const Module &module = *function.getParent();
  if (any_of(module.globals(),
             [](const GlobalVariable &variable) { return variable.getAddressSpace() == ir::constantSpace; }))
    return none_of(make_pointer_range(module), leaks) &&
           none_of(module.globals(), [](const GlobalVariable &variable) {
             return !variable.hasAppendingLinkage() && variable.hasInitializer() &&
                    namesOtherSpace(variable.getInitializer());
           });
  return none_of(analysis::reachableFunctions(function), leaks);
}

void castThrough(Value &pointer, unsigned space, BasicBlock::iterator place) {
  IRBuilder<> builder(place->getParent(), place);
  Value *narrow = builder.CreateAddrSpaceCast(&pointer, builder.getPtrTy(space));
  pointer.replaceUsesWithIf(builder.CreateAddrSpaceCast(narrow, pointer.getType()),
                            [&](const Use &use) { return use.getUser() != narrow; });
}

} // namespace

bool assignSpaces(Function &function, FunctionAnalysisManager &) {
  SmallVector<Instruction *> sources;
  for (Instruction &instruction : instructions(function))
    if (ir::isGenericPointer(instruction) && isa<LoadInst, ExtractValueInst, IntToPtrInst>(instruction))
      sources.push_back(&instruction);
  const bool loadedAreGlobal = !sources.empty() && loadsOnlyGlobalPointers(function);

  bool changed = false;
  const auto assign = [&](Value &pointer, BasicBlock::iterator place) {
    if (const unsigned space = spaceOf(&pointer, loadedAreGlobal); space != ir::genericSpace) {
      castThrough(pointer, space, place);
      changed = true;
    }
  };
  for (Instruction *source : sources)
    assign(*source, std::next(source->getIterator()));
  if (!ir::isKernel(function))
    for (Argument &parameter : function.args())
      if (ir::isGenericPointer(parameter) && !parameter.use_empty())
        assign(parameter, function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return changed;
}

/// The back end gives `atomicAdd_system` and its kin only a generic address, for which ptxas makes a test of
/// the space and cannot leave the result out.
bool placeScopedAtomics(Function &function, FunctionAnalysisManager &) {
  static const Regex name(
      "^llvm\\.nvvm\\.atomic\\.(add|max|min|inc|dec|and|or|xor|exch)\\.gen\\.[if]\\.(sys|cta)");
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    SmallVector<StringRef, 3> parts;
    if (!call || !name.match(call->getCalledFunction()->getName(), &parts))
      continue;
    Type *type = call->getType();
    const unsigned space = spaceOf(call->getArgOperand(0), false), bits = type->getScalarSizeInBits();
    if ((space != ir::globalSpace && space != ir::sharedSpace) || bits < 32)
      continue;
    const StringRef operation = parts[1];
    const char kind = type->isFloatingPointTy()                        ? 'f'
                      : is_contained({"max", "min"}, operation)        ? 's'
                      : is_contained({"add", "inc", "dec"}, operation) ? 'u'
                                                                       : 'b';
    IRBuilder<> builder(call);
    Value *pointer = builder.CreateAddrSpaceCast(call->getArgOperand(0), builder.getPtrTy(space));
    const bool isShort = function.getDataLayout().getPointerSizeInBits(space) == 32;
    InlineAsm *text = InlineAsm::get(
        FunctionType::get(type, {pointer->getType(), type}, false),
        fmt::format("atom.{}.{}.{}.{}{} $0, [$1], $2;", parts[2].str(),
                    space == ir::globalSpace ? "global" : "shared", operation.str(), kind, bits),
        fmt::format("={0},{1},{0},~{{memory}}", (kind == 'f' ? "fd" : "rl")[bits == 64], isShort ? 'r' : 'l'),
        /*hasSideEffects=*/true);
    call->replaceAllUsesWith(builder.CreateCall(text, {pointer, call->getArgOperand(1)}));
    call->eraseFromParent();
    changed = true;
  }
  return changed;
}

} // namespace hone::optimize
