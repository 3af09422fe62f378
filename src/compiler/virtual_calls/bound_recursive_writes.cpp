// Before:  List::trace(readonly %this, %hit) { call @List::trace(load %this, %hit); store %t, %hit }
// After:   the same, marked memory(read, argmem: readwrite)
//
// LLVM sees a loaded pointer passed to a function that writes through a parameter, and gives up, although it
// is another parameter. A loop with such a call in one case would then load everything anew in each round.

#include "compiler/analysis/memory_accesses.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

bool isLocalOrParameter(const Value *pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  return all_of(objects, IsaPred<AllocaInst, Argument>);
}

/// Whether the instruction writes only local variables and through parameters, if every function with a body
/// does so too.
bool writesOnlyParameters(const Instruction &instruction) {
  if (!instruction.mayWriteToMemory())
    return true;
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return store->isSimple() && isLocalOrParameter(store->getPointerOperand());
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && (!callee->isDeclaration() || call->onlyAccessesInaccessibleMemOrArgMem()) &&
         all_of(call->args(), [&](const Use &argument) {
           return !argument->getType()->isPtrOrPtrVectorTy() ||
                  call->onlyReadsMemory(call->getArgOperandNo(&argument)) || isLocalOrParameter(argument);
         });
}

} // namespace

bool boundRecursiveWrites(Module &module, ModuleAnalysisManager &) {
  bool changed = false;
  for (Function &function : module)
    if (analysis::isRecursive(function) &&
        all_of(analysis::reachableFunctions(function),
               [](const Function *reached) { return all_of(instructions(reached), writesOnlyParameters); })) {
      function.setMemoryEffects(function.getMemoryEffects() &
                                (MemoryEffects::readOnly() | MemoryEffects::inaccessibleOrArgMemOnly()));
      changed = true;
    }
  return changed;
}

} // namespace hone::virtual_calls
