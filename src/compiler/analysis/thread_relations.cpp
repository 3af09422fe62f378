#include "compiler/analysis/thread_relations.h"

#include "compiler/ir/address_spaces.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::analysis {

bool isCollective(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->isConvergent() && !call->doesNotReturn();
}

bool usesSharedMemory(const Function &kernel) {
  return any_of(kernel.getParent()->globals(), [](const GlobalVariable &variable) {
    return variable.getAddressSpace() == ir::sharedSpace && variable.hasNUsesOrMore(1);
  });
}

bool showsOrder(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (call && call->getCalledFunction() && call->getCalledFunction()->getName() == "vprintf")
    return true;
  const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
  return instruction.isVolatile() || (instruction.isAtomic() && !instruction.use_empty()) ||
         (atomic && (atomic->isFloatingPointOperation() || atomic->getOperation() == AtomicRMWInst::Xchg));
}

} // namespace hone::analysis
