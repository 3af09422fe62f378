// Before:  old = atomicCAS(p, expected, next);
// After:   old = *p;                                          a relaxed load, which lanes and warps share
//          if (old == expected && next != expected) old = atomicCAS(p, expected, next);
//
// A compare-and-swap that changes nothing is a load. In the loops that programs write for a floating-point
// maximum, nearly all are such, and they no longer queue for the address.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/remarks.h"
#include "compiler/transforms/block_code.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::transforms {

ir::Refusal peekFirst(Function &kernel, StringRef, FunctionAnalysisManager &) {
  ir::Refusal refusal = protocol::Remark{"it has no compare-and-swap in global memory", "", "leave it out"};
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(kernel)))) {
    auto *swap = dyn_cast<AtomicCmpXchgInst>(instruction);
    if (!swap || swap->isVolatile() || swap->getMergedOrdering() != AtomicOrdering::Monotonic ||
        isOutOfReach(analysis::accessesOf(*swap).front()))
      continue;
    if (std::exchange(refusal, std::nullopt))
      ir::attachTransformedLine(*kernel.getParent(), ir::lineOf(*swap));
    IRBuilder<> builder(swap->getNextNode());
    Value *expected = swap->getCompareOperand();
    LoadInst *seen =
        builder.CreateAlignedLoad(expected->getType(), swap->getPointerOperand(), swap->getAlign());
    seen->setAtomic(AtomicOrdering::Monotonic, swap->getSyncScopeID());
    Value *matches = builder.CreateICmpEQ(seen, expected);
    AllocaInst *result = createSlot(kernel, swap->getType());
    builder.CreateStore(
        builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(swap->getType()), seen, 0),
                                  matches, 1),
        result);
    LoadInst *outcome = builder.CreateLoad(swap->getType(), result);
    swap->replaceAllUsesWith(outcome);
    builder.SetInsertPoint(outcome);
    createIf(builder, builder.CreateAnd(matches, builder.CreateICmpNE(swap->getNewValOperand(), expected)),
             [&] {
               swap->moveBefore(builder.GetInsertPoint());
               builder.CreateStore(swap, result);
             });
  }
  return refusal;
}

} // namespace hone::transforms
