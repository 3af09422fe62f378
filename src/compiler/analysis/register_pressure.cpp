#include "compiler/analysis/register_pressure.h"

#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::analysis {

unsigned registersOf(const Value &value) {
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !value.getType()->isSized() || value.getType()->isIntegerTy(1) ||
      isa<AllocaInst>(value) || ir::placeOf(&value))
    return 0;
  return divideCeil(instruction->getDataLayout().getTypeStoreSize(value.getType()), 4);
}

LiveValues findLiveValues(const Function &function) {
  LiveValues liveOut;
  for (const Instruction &value : instructions(function)) {
    SmallSetVector<const BasicBlock *, 16> blocks;
    for (const Use &use : value.uses())
      if (const auto *phi = dyn_cast<PHINode>(use.getUser())) {
        liveOut[phi->getIncomingBlock(use)].insert(&value);
        blocks.insert(phi->getIncomingBlock(use));
      } else {
        blocks.insert(cast<Instruction>(use.getUser())->getParent());
      }
    for (size_t next = 0; next < blocks.size(); ++next)
      if (blocks[next] != value.getParent())
        for (const BasicBlock *before : predecessors(blocks[next])) {
          liveOut[before].insert(&value);
          blocks.insert(before);
        }
  }
  return liveOut;
}

DenseMap<const BasicBlock *, unsigned> measurePressure(const Function &function,
                                                       function_ref<unsigned(const Instruction &)> copiesOf) {
  LiveValues liveOut = findLiveValues(function);
  const auto weightOf = [&](const Value &value) {
    const unsigned registers = registersOf(value);
    return registers && copiesOf ? registers * copiesOf(cast<Instruction>(value)) : registers;
  };
  DenseMap<const BasicBlock *, unsigned> peaks;
  for (const BasicBlock &block : function) {
    SmallPtrSet<const Value *, 16> &live = liveOut[&block];
    unsigned now = 0;
    for (const Value *value : live)
      now += weightOf(*value);
    unsigned &peak = peaks[&block] = now;
    for (const Instruction &instruction : reverse(make_range(block.getFirstNonPHIIt(), block.end()))) {
      now -= live.erase(&instruction) ? weightOf(instruction) : 0;
      for (const Value *operand : instruction.operand_values())
        now += live.insert(operand).second ? weightOf(*operand) : 0;
      peak = std::max(peak, now);
    }
  }
  return peaks;
}

} // namespace hone::analysis
