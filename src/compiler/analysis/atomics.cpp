#include "compiler/analysis/atomics.h"

#include "compiler/analysis/thread_dependence.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::analysis {
namespace {

constexpr StringLiteral reorderingName = "hone.reorder-atomics";

} // namespace

void allowReorderingSums(Module &module) { module.getOrInsertNamedMetadata(reorderingName); }

bool isFloatingPointSum(const Instruction &instruction) {
  const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
  return atomic && atomic->use_empty() && atomic->getOperation() == AtomicRMWInst::FAdd;
}

bool isOrderFree(const Instruction &instruction) {
  if (isFloatingPointSum(instruction))
    return instruction.getModule()->getNamedMetadata(reorderingName);
  using enum AtomicRMWInst::BinOp;
  const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
  return atomic && atomic->use_empty() &&
         is_contained({Add, Sub, And, Or, Xor, Min, Max, UMin, UMax, UIncWrap, UDecWrap},
                      atomic->getOperation());
}

bool commute(const Instruction &first, const Instruction &second) {
  if (!isOrderFree(first) || !isOrderFree(second) || first.getType() != second.getType())
    return false;
  const auto &left = cast<AtomicRMWInst>(first), &right = cast<AtomicRMWInst>(second);
  using enum AtomicRMWInst::BinOp;
  switch (left.getOperation()) {
  case Add:
  case Sub:
    return right.getOperation() == Add || right.getOperation() == Sub;
  case UIncWrap:
  case UDecWrap:
    return right.getOperation() == left.getOperation() && left.getValOperand() == right.getValOperand() &&
           isSameForLaunch(left.getValOperand());
  default:
    return right.getOperation() == left.getOperation();
  }
}

} // namespace hone::analysis
