#include "interpreter.h"

#include "compiler/ir/launch_shape.h"

#include <llvm/Analysis/ConstantFolding.h>

using namespace llvm;

namespace hone::analysis {
namespace {

Constant *valueOf(Value *value, const ThreadState &thread) {
  return isa<Constant>(value) ? cast<Constant>(value) : thread.values.at(value);
}

Constant *compute(Instruction &instruction, const ThreadState &thread, const RandomKernel &launch) {
  const DataLayout &layout = instruction.getDataLayout();
  if (const auto shape = ir::shapeReadOf(&instruction)) {
    const unsigned axis = shape->place.index + (shape->place.source == protocol::Place::Source::Grid ? 3 : 0);
    return ConstantInt::get(instruction.getType(),
                            shape->isIndex ? thread.indices[axis] : launch.sizes[axis]);
  }
  SmallVector<Constant *> operands;
  for (Value *operand : instruction.operand_values())
    operands.push_back(valueOf(operand, thread));
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
    const APInt step = operands[1]->getUniqueInteger().sext(64) *
                       layout.getTypeAllocSize(address->getSourceElementType()).getFixedValue();
    return ConstantInt::get(instruction.getContext(), operands[0]->getUniqueInteger() + step);
  }
  if (instruction.getOpcode() == Instruction::Add && instruction.hasNoSignedWrap()) {
    bool overflows = false;
    std::ignore = operands[0]->getUniqueInteger().sadd_ov(operands[1]->getUniqueInteger(), overflows);
    if (overflows)
      return nullptr;
  }
  return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(&instruction, operands, layout));
}

bool runThread(Function &kernel, const LoopInfo &loops, const RandomKernel &launch, ThreadState &thread,
               const std::function<void(const Instruction &, const ThreadState &)> &visit) {
  constexpr unsigned maxBlocks = 60;
  BasicBlock *block = &kernel.getEntryBlock(), *previous = nullptr;
  for (unsigned count = 0; count < maxBlocks; ++count) {
    if (const Loop *loop = loops.getLoopFor(block); loop && loop->getHeader() == block)
      thread.trips[loop] = loop->contains(previous) ? thread.trips[loop] + 1 : 0;
    SmallVector<std::pair<const Value *, Constant *>> incoming;
    for (const PHINode &phi : block->phis())
      incoming.emplace_back(&phi, valueOf(phi.getIncomingValueForBlock(previous), thread));
    for (const auto &[phi, value] : incoming)
      thread.values[phi] = value;
    for (Instruction &instruction : make_range(block->getFirstNonPHIIt(), std::prev(block->end())))
      if (isa<LoadInst, StoreInst>(instruction))
        visit(instruction, thread);
      else if (Constant *result = compute(instruction, thread, launch))
        thread.values[&instruction] = result;
      else
        return false;
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch)
      return isa<ReturnInst>(block->getTerminator());
    const bool fallsThrough =
        branch->isConditional() && valueOf(branch->getCondition(), thread)->isNullValue();
    previous = std::exchange(block, branch->getSuccessor(fallsThrough ? 1 : 0));
  }
  return false;
}

} // namespace

bool runLaunch(Function &kernel, const LoopInfo &loops, const RandomKernel &launch,
               const std::function<void(const Instruction &, const ThreadState &)> &visit) {
  IRBuilder<> constants(kernel.getContext());
  for (uint32_t number = 0;; ++number) {
    ThreadState thread;
    thread.values[kernel.getArg(0)] = constants.getInt64(0);
    thread.values[kernel.getArg(1)] = constants.getInt32(launch.width);
    thread.values[kernel.getArg(2)] = constants.getInt32(launch.count);
    uint32_t rest = number;
    for (const auto [index, size] : zip_equal(thread.indices, launch.sizes)) {
      index = rest % size;
      rest /= size;
    }
    if (rest != 0)
      return true;
    if (!runThread(kernel, loops, launch, thread, visit))
      return false;
  }
}

} // namespace hone::analysis
