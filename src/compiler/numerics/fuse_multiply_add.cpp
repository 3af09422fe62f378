// Before:  %p = fmul contract %a, %b        After:  %s = call @llvm.fma(%a, %b, %c)
//          %s = fadd contract %p, %c
//
// Fusing changes the rounding, so it is decided here once and never again. The choices are nvcc's: a product
// is fused only if every use can take it, and of two products the left one is.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::numerics {
namespace {

/// Whether the sum is a term minus itself. That must be 0, and not the rounding error of a fused product.
bool cancels(const Value *sum) {
  Value *term = nullptr;
  return match(sum, m_FSub(m_Value(term), m_Deferred(term))) ||
         match(sum, m_c_FAdd(m_Value(term), m_FNeg(m_Deferred(term))));
}

bool isFusableSum(const Value *value) {
  const auto *sum = dyn_cast<BinaryOperator>(value);
  return sum && (sum->getOpcode() == Instruction::FAdd || sum->getOpcode() == Instruction::FSub) &&
         sum->hasAllowContract() && !cancels(sum);
}

bool feedsOnlySums(const Value *value) {
  return all_of(value->users(), [](const User *user) {
    return isFusableSum(user) || (match(user, m_FNeg(m_Value())) && all_of(user->users(), isFusableSum));
  });
}

struct Product {
  BinaryOperator *multiply;
  bool negated;
};

std::optional<Product> productIn(const BinaryOperator &sum, unsigned side, const LoopInfo &loops) {
  Value *term = sum.getOperand(side);
  const bool negated = match(term, m_FNeg(m_Value(term)));
  auto *multiply = dyn_cast<BinaryOperator>(term);
  if (!multiply || multiply->getOpcode() != Instruction::FMul || !multiply->hasAllowContract() ||
      !feedsOnlySums(multiply) ||
      loops.getLoopFor(multiply->getParent()) != loops.getLoopFor(sum.getParent()))
    return std::nullopt;
  return Product{multiply, negated != (side == 1 && sum.getOpcode() == Instruction::FSub)};
}

void fuse(BinaryOperator &sum, unsigned side, Product product) {
  IRBuilder<> builder(&sum);
  Value *left = product.multiply->getOperand(0);
  Value *addend = sum.getOperand(1 - side);
  if (product.negated)
    left = builder.CreateFNeg(left);
  if (side == 0 && sum.getOpcode() == Instruction::FSub)
    addend = builder.CreateFNeg(addend);
  sum.replaceAllUsesWith(builder.CreateFMA(left, product.multiply->getOperand(1), addend));
}

} // namespace

bool allowFusion(Function &function, FunctionAnalysisManager &) {
  for (Instruction &instruction : instructions(function))
    if (is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, instruction.getOpcode()))
      instruction.setHasAllowContract(true);
  return true;
}

bool fuseMultiplyAdd(Function &function, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  SmallVector<WeakTrackingVH> fused;
  for (Instruction &instruction : instructions(function)) {
    if (!isFusableSum(&instruction))
      continue;
    auto &sum = cast<BinaryOperator>(instruction);
    for (const unsigned side : {0, 1})
      if (const auto product = productIn(sum, side, loops)) {
        fuse(sum, side, *product);
        // The sum goes now, so that its other product sees only real uses.
        fused.append(sum.op_begin(), sum.op_end());
        sum.setOperand(0, PoisonValue::get(sum.getType()));
        sum.setOperand(1, PoisonValue::get(sum.getType()));
        fused.push_back(&sum);
        break;
      }
  }
  return RecursivelyDeleteTriviallyDeadInstructionsPermissive(fused);
}

} // namespace hone::numerics
