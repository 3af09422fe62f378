// Before:  %b = load i8, ptr %flag, !range !{i8 0, i8 2}        After:  %b = load i8, ptr %flag
//          %c = trunc i8 %b to i1                                       %c = icmp ne i8 %b, 0
//
// Clang trusts that a bool in memory is 0 or 1. Under nvcc any other byte is true too, and programs fill
// their flags with cudaMemset(0xff), or take them from a mask of 0 and 255.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::numerics {

bool defineBooleans(Function &function, FunctionAnalysisManager &) {
  SmallVector<Instruction *> reads;
  for (Instruction &instruction : instructions(function))
    if (isa<TruncInst>(instruction) && instruction.getType()->isIntegerTy(1) &&
        isa<LoadInst>(instruction.getOperand(0)))
      reads.push_back(&instruction);

  for (Instruction *read : reads) {
    auto *byte = cast<LoadInst>(read->getOperand(0));
    byte->setMetadata(LLVMContext::MD_range, nullptr);
    byte->setMetadata(LLVMContext::MD_noundef, nullptr);
    // A copy keeps the byte as it is.
    for (User *user : read->users())
      if (isa<ZExtInst>(user) && user->getType() == byte->getType())
        user->replaceUsesWithIf(byte, [](const Use &use) { return isa<StoreInst>(use.getUser()); });
    read->replaceAllUsesWith(IRBuilder<>(read).CreateIsNotNull(byte));
    read->eraseFromParent();
  }
  return !reads.empty();
}

} // namespace hone::numerics
