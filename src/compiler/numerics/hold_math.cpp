// Before:  loop: %y = call @__nv_powf(%base, %t)        After:  %y = the body of __nv_powf
//                %p = call @__nv_acos(-1.0)                     loop: %p = 3.141592653589793
//
// Once it is inlined, a function of libdevice is a tangle of branches and inline PTX that LLVM can neither
// share, hoist nor fold. So these stay pure calls while the rest is simplified. Those with constant arguments
// are then computed as nvcc computes them, by the host's library in double precision.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

#include <cmath>

using namespace llvm;

namespace hone::numerics {
namespace {

constexpr StringLiteral heldMark = "hone-held";

struct MathFunction {
  StringLiteral name;
  /// The host's function of one or of two arguments. Both are null where nvcc leaves constants to the GPU
  /// too.
  double (*ofOne)(double) = nullptr;
  double (*ofTwo)(double, double) = nullptr;
};

// clang-format off
constexpr MathFunction mathFunctions[] = {
    {"sin", ::sin}, {"cos", ::cos}, {"tan", ::tan}, {"asin", ::asin}, {"acos", ::acos}, {"atan", ::atan},
    {"sinh", ::sinh}, {"cosh", ::cosh}, {"tanh", ::tanh}, {"exp", ::exp}, {"exp2", ::exp2}, {"log", ::log},
    {"log10", ::log10}, {"pow", nullptr, ::pow}, {"atan2", nullptr, ::atan2}, {"fmod", nullptr, ::fmod},
    {"asinh"}, {"acosh"}, {"atanh"}, {"exp10"}, {"expm1"}, {"log2"}, {"log1p"}, {"cbrt"}, {"erf"}, {"erfc"},
    {"tgamma"}, {"lgamma"}, {"sinpi"}, {"cospi"}, {"hypot"}, {"powi"}};
// clang-format on

const MathFunction *describe(const Function &function) {
  StringRef name = function.getName();
  if (!name.consume_front("__nv_") || (function.getReturnType()->isFloatTy() && !name.consume_back("f")))
    return nullptr;
  const auto *known = find_if(mathFunctions, [&](const MathFunction &entry) { return entry.name == name; });
  return known == std::end(mathFunctions) ? nullptr : known;
}

/// The result of a call of a held function, or null. Arguments and result must be normal numbers or zero, for
/// which a flush to zero or a NaN's bits cannot matter.
Constant *evaluate(const CallInst &call) {
  const Function *callee = call.getCalledFunction();
  const MathFunction *math = callee && callee->hasFnAttribute(heldMark) ? describe(*callee) : nullptr;
  if (!math || (!math->ofOne && !math->ofTwo))
    return nullptr;
  const auto isOrdinary = [](const APFloat &number) { return number.isNormal() || number.isZero(); };
  SmallVector<double, 2> arguments;
  for (const Value *argument : call.args()) {
    const auto *number = dyn_cast<ConstantFP>(argument);
    if (!number || !isOrdinary(number->getValue()))
      return nullptr;
    arguments.push_back(number->getValue().convertToDouble());
  }
  Constant *result = ConstantFP::get(call.getType(), math->ofOne ? math->ofOne(arguments[0])
                                                                 : math->ofTwo(arguments[0], arguments[1]));
  return isOrdinary(cast<ConstantFP>(result)->getValue()) ? result : nullptr;
}

} // namespace

bool holdMath(Function &function, FunctionAnalysisManager &) {
  if (!function.hasLocalLinkage() || !describe(function))
    return false;
  function.removeFnAttr(Attribute::AlwaysInline);
  function.addFnAttr(Attribute::NoInline);
  function.addFnAttr(heldMark);
  function.setDoesNotAccessMemory();
  function.setWillReturn();
  function.setNotConvergent();
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallBase>(user))
      call->setNotConvergent();
  // LLVM would otherwise move constant arguments into it.
  function.setLinkage(GlobalValue::LinkOnceODRLinkage);
  return true;
}

bool foldMath(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : make_early_inc_range(*block)) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      if (Constant *result =
              call ? evaluate(*call) : ConstantFoldInstruction(&instruction, function.getDataLayout())) {
        instruction.replaceAllUsesWith(result);
        instruction.eraseFromParent();
        changed = true;
      }
    }
  return changed;
}

bool releaseMath(Function &function, FunctionAnalysisManager &) {
  if (!function.hasFnAttribute(heldMark))
    return false;
  function.removeFnAttr(heldMark);
  function.removeFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::AlwaysInline);
  function.setLinkage(GlobalValue::InternalLinkage);
  return true;
}

} // namespace hone::numerics
