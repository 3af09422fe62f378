#include "passes/pass_budget.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace hone {
namespace {

/// Those passes take about a tenth of a second on this many.
constexpr ptrdiff_t maxSums = 2000;

bool isSum(const Instruction &instruction) {
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return !address->hasAllConstantIndices();
  return instruction.getOpcode() == Instruction::Add || instruction.getOpcode() == Instruction::Mul;
}

} // namespace

PassBudget::PassBudget(Module &module) : module_(module), saved_(module.getContext().getOptPassGate()) {
  module.getContext().setOptPassGate(*this);
}

PassBudget::~PassBudget() { module_.getContext().setOptPassGate(saved_); }

bool PassBudget::shouldRunPass(StringRef pass, StringRef unit) const {
  if (!is_contained({"slsr", "nary-reassociate"}, pass) || !unit.consume_front("function (") ||
      !unit.consume_back(")"))
    return true;
  const Function *function = module_.getFunction(unit);
  return !function || count_if(instructions(function), isSum) <= maxSums;
}

} // namespace hone
