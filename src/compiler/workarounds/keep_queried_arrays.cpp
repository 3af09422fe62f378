// Before:  memcpy(%array, @initial); isspacep.local(%array)
// After:   memcpy volatile(%array, @initial); isspacep.local(%array)
//
// LLVM replaces a local array that is never changed by the constant that it was filled from, even if the
// program asks with __isLocal which space it is in. It leaves a volatile copy alone.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::workarounds {

bool keepQueriedArrays(Function &function, FunctionAnalysisManager &) {
  SmallVector<const Value *> queried;
  for (Instruction &instruction : instructions(function))
    if (const auto *query = dyn_cast<IntrinsicInst>(&instruction);
        query && query->getCalledFunction()->getName().starts_with("llvm.nvvm.isspacep"))
      getUnderlyingObjects(query->getArgOperand(0), queried, nullptr, /*MaxLookup=*/0);
  if (none_of(queried, IsaPred<AllocaInst>))
    return false;
  for (Instruction &instruction : instructions(function))
    if (auto *copy = dyn_cast<MemTransferInst>(&instruction);
        copy && isa<AllocaInst>(copy->getDest()) && is_contained(queried, copy->getDest()))
      copy->setVolatile(ConstantInt::getTrue(function.getContext()));
  return true;
}

} // namespace hone::workarounds
