#include "dialect/lowering_steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace hone::dialect {
namespace {

using namespace llvm;

/// Functions of libm that libdevice has, as __nv_NAME and __nv_NAMEf, and that are no single instruction.
constexpr StringLiteral libraryFunctions[] = {
    "acos",  "acosh", "asin",  "asinh", "atan",      "atan2",  "atanh",     "cbrt",   "cos",
    "cosh",  "erf",   "erfc",  "exp",   "exp10",     "exp2",   "expm1",     "fdim",   "fmod",
    "frexp", "hypot", "ilogb", "ldexp", "lgamma",    "llrint", "llround",   "log",    "log10",
    "log1p", "log2",  "logb",  "modf",  "nextafter", "pow",    "remainder", "remquo", "scalbn",
    "sin",   "sinh",  "tan",   "tanh",  "tgamma"};

/// "sinf" for both the C function and llvm.sin.f32; empty for all else.
std::string libraryName(const Function &function) {
  StringRef written = function.getName();
  const bool isIntrinsic = written.consume_front("llvm.");
  written = isIntrinsic ? written.split('.').first : written;
  // libdevice has lrint and lround only for `long long`, which has the size of a `long`.
  const std::string name =
      (written.starts_with("lrint") || written.starts_with("lround") ? "l" : "") + written.str();
  if (!isIntrinsic)
    return is_contained(libraryFunctions, name) ||
                   (name.ends_with("f") && is_contained(libraryFunctions, StringRef(name).drop_back()))
               ? name
               : "";
  // The intrinsics that return a pair have other signatures than the C functions.
  if (!is_contained(libraryFunctions, name) || function.getReturnType()->isStructTy())
    return "";
  const Type *operand = function.getArg(0)->getType();
  return operand->isFloatTy() ? name + "f" : operand->isDoubleTy() ? name : "";
}

/// Replaces each frem by a call of libdevice. NVPTX expands it with a division, which is wrong for large
/// quotients.
void lowerRemainders(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    Type *type = instruction.getType();
    if (instruction.getOpcode() != Instruction::FRem || !(type->isFloatTy() || type->isDoubleTy()))
      continue;
    const FunctionCallee fmod = function.getParent()->getOrInsertFunction(
        type->isFloatTy() ? "__nv_fmodf" : "__nv_fmod", type, type, type);
    instruction.replaceAllUsesWith(
        IRBuilder<>(&instruction).CreateCall(fmod, {instruction.getOperand(0), instruction.getOperand(1)}));
    instruction.eraseFromParent();
  }
}

} // namespace

void lowerMathCalls(Module &device) {
  for (Function &function : make_early_inc_range(device)) {
    if (!function.isDeclaration())
      lowerRemainders(function);
    else if (const std::string name = libraryName(function); !name.empty())
      redirect(function, "__nv_" + name);
  }
}

void substituteFastMath(Module &device) {
  for (const char *name :
       {"sinf", "cosf", "tanf", "sincosf", "logf", "log2f", "log10f", "expf", "exp10f", "powf", "tanhf"})
    if (Function *precise = device.getFunction(std::string("__nv_") + name))
      redirect(*precise, Twine("__nv_fast_") + name);
}

} // namespace hone::dialect
