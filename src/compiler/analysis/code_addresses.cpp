// Before:  %y = call %p(%x)      After:  if (%p == table[0]) %y = f(%x)
//          store @f, %q                  else %y = call %p(%x)
//                                        store table[0], %q

#include "compiler/analysis/code_addresses.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/virtual_marks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::analysis {
namespace {

constexpr StringLiteral tableName = "hone_functions$";
/// Each costs a test at each call.
constexpr size_t maxCallees = 32;
constexpr unsigned maxInlinedInstructions = 256;

bool isCallThroughPointer(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->isIndirectCall() && !ir::isMarkedVirtual(instruction);
}

bool isAddressInCode(const Use &use) {
  const auto *call = dyn_cast<CallBase>(use.getUser());
  return isa<Instruction>(use.getUser()) && !(call && call->isCallee(&use));
}

SmallVector<Function *> functionsIn(const GlobalVariable &table) {
  return map_to_vector(table.getInitializer()->operands(),
                       [](const Use &use) { return cast<Function>(use.get()); });
}

/// Adds a direct call for each function that the pointer may lead to.
void promote(CallBase &call, ArrayRef<Function *> functions, SmallVectorImpl<CallBase *> &directCalls) {
  const SmallVector<Function *> callees =
      filter_to_vector(functions, [&](Function *callee) { return isLegalToPromote(call, callee); });
  if (callees.empty() || callees.size() > maxCallees)
    return;
  for (Function *callee : callees)
    directCalls.push_back(&promoteCallWithIfThenElse(call, callee));
  call.addFnAttr(Attribute::get(call.getContext(), foreignCallAttribute));
}

void readAddressesFrom(GlobalVariable &table) {
  for (const auto [index, function] : enumerate(functionsIn(table))) {
    DenseMap<Function *, Value *> addresses;
    for (Use &use : make_early_inc_range(function->uses())) {
      if (!isAddressInCode(use))
        continue;
      Function *user = cast<Instruction>(use.getUser())->getFunction();
      Value *&address = addresses[user];
      if (!address) {
        IRBuilder<> builder(&*user->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        address = builder.CreateLoad(function->getType(),
                                     builder.CreateConstInBoundsGEP1_32(function->getType(), &table, index));
      }
      use.set(address);
    }
  }
}

} // namespace

std::unique_ptr<Module> withoutCodeAddresses(Module &module) {
  SmallVector<Constant *> taken;
  bool isUsed = false;
  for (Function &function : module) {
    isUsed |= any_of(instructions(function), isCallThroughPointer);
    if (!function.isDeclaration() && !ir::isKernel(function) &&
        function.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true)) {
      taken.push_back(&function);
      isUsed |= any_of(function.uses(), isAddressInCode);
    }
  }
  if (taken.empty() || !isUsed)
    return nullptr;
  // It is not constant, or its loads would fold to the addresses again.
  auto *type = ArrayType::get(taken.front()->getType(), taken.size());
  (new GlobalVariable(module, type, /*isConstant=*/false, GlobalValue::ExternalLinkage,
                      ConstantArray::get(type, taken), tableName, nullptr, GlobalValue::NotThreadLocal,
                      ir::globalSpace))
      ->setAlignment(Align(sizeof(uint64_t)));

  std::unique_ptr<Module> copy = CloneModule(module);
  GlobalVariable &table = *copy->getNamedGlobal(tableName);
  SmallVector<CallBase *> indirectCalls, directCalls;
  for (Function &function : *copy)
    for (Instruction &instruction : make_filter_range(instructions(function), isCallThroughPointer))
      indirectCalls.push_back(cast<CallBase>(&instruction));
  for (CallBase *call : indirectCalls)
    promote(*call, functionsIn(table), directCalls);
  for (CallBase *call : directCalls)
    if (Function &callee = *call->getCalledFunction();
        !callee.hasFnAttribute(Attribute::NoInline) &&
        callee.getInstructionCount() <= maxInlinedInstructions && !isRecursive(callee)) {
      InlineFunctionInfo info;
      InlineFunction(*call, info);
    }
  readAddressesFrom(table);
  return copy;
}

} // namespace hone::analysis
