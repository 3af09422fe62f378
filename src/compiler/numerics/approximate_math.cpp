// Before:  %q = fdiv float %a, %b        After:  %q = call @llvm.nvvm.div.approx.ftz.f(%a, %b)
//
// Naming the instruction, where fast-math flags would only permit it, leaves later passes no choice to make.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::numerics {
namespace {

Value *lowerDivision(IRBuilder<> &builder, Value *dividend, Value *divisor, StringRef mode, bool flush) {
  // ptxas does the same with a constant divisor.
  if (const APFloat *constant = nullptr; match(divisor, m_APFloat(constant)))
    if (const APFloat inverse = APFloat(1.0F) / *constant; inverse.isNormal())
      return builder.CreateFMul(dividend, ConstantFP::get(divisor->getType(), inverse));
  if (flush && match(dividend, m_FPOne()))
    return builder.CreateIntrinsic(Intrinsic::nvvm_rcp_approx_ftz_f, {divisor});
  const Intrinsic::ID full = flush ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full;
  const Intrinsic::ID approximate = flush ? Intrinsic::nvvm_div_approx_ftz_f : Intrinsic::nvvm_div_approx_f;
  return builder.CreateIntrinsic(mode == "full" ? full : approximate, {dividend, divisor});
}

} // namespace

bool approximateMath(Function &function, FunctionAnalysisManager &) {
  const StringRef division = function.getFnAttribute("hone-division").getValueAsString();
  const bool approximateSqrt = function.getFnAttribute("hone-sqrt").getValueAsString() == "approx";
  const bool flush = function.getDenormalMode(APFloat::IEEEsingle()).outputsAreZero();
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!instruction.getType()->isFloatTy())
      continue;
    IRBuilder<> builder(&instruction);
    Value *left = nullptr;
    Value *right = nullptr;
    Value *lowered = nullptr;
    if (!division.empty() && match(&instruction, m_FDiv(m_Value(left), m_Value(right))))
      lowered = lowerDivision(builder, left, right, division, flush);
    else if (approximateSqrt && match(&instruction, m_Sqrt(m_Value(left))))
      lowered = builder.CreateIntrinsic(
          flush ? Intrinsic::nvvm_sqrt_approx_ftz_f : Intrinsic::nvvm_sqrt_approx_f, {left});
    if (lowered) {
      instruction.replaceAllUsesWith(lowered);
      instruction.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace hone::numerics
