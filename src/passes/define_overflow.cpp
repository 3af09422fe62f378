// Before:  %h = mul nsw i32 %i, 1103515245        After:  %h = mul i32 %i, 1103515245
//          %r = srem i32 %h, %n                           %r = srem i32 %h, %n
//
// Hashes and random numbers overflow signed integers, and work. Told that %i and %n are positive, LLVM would
// take %h to be positive too, and a variant would differ from the generic kernel. Arithmetic that only makes
// addresses or counts a loop keeps its flags: a program in which that overflows does not work.

#include "passes/passes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace hone {
namespace {

/// The low bits of its result depend only on the low bits of its operands.
bool carriesValue(const Instruction &instruction) {
  return instruction.getType()->isIntOrIntVectorTy() &&
         (isa<OverflowingBinaryOperator, PHINode, SelectInst, CastInst, FreezeInst>(instruction) ||
          instruction.isBitwiseLogicOp());
}

bool stepsCounter(const Instruction &instruction) {
  return instruction.getOpcode() == Instruction::Add &&
         any_of(instruction.users(),
                [&](const User *user) {
                  return isa<PHINode>(user) && is_contained(instruction.operand_values(), user);
                }) &&
         any_of(instruction.users(), IsaPred<ICmpInst>);
}

/// Walks back from the operands of `users`, and lets those for which `wraps` holds overflow.
template <class Predicate> void dropFlagsBehind(SmallVector<Instruction *> users, Predicate wraps) {
  SmallPtrSet<Instruction *, 32> seen;
  while (!users.empty())
    for (Value *operand : users.pop_back_val()->operands()) {
      auto *source = dyn_cast<Instruction>(operand);
      if (!source || !carriesValue(*source) || !seen.insert(source).second)
        continue;
      if (wraps(*source))
        source->dropPoisonGeneratingFlags();
      users.push_back(source);
    }
}

} // namespace

bool defineOverflow(Function &function, FunctionAnalysisManager &) {
  SmallVector<Instruction *> dataUses;
  SmallVector<Instruction *> comparisons;
  for (Instruction &instruction : instructions(function))
    if (isa<ICmpInst>(instruction))
      comparisons.push_back(&instruction);
    else if (!carriesValue(instruction) && !isa<GetElementPtrInst>(instruction))
      dataUses.push_back(&instruction);

  dropFlagsBehind(std::move(dataUses), [](const Instruction &source) { return !stepsCounter(source); });
  dropFlagsBehind(std::move(comparisons), [](const Instruction &source) {
    return source.getOpcode() == Instruction::Mul || source.getOpcode() == Instruction::Shl;
  });
  return true;
}

} // namespace hone
