// Before:  %q = call @hone.sealed.sdiv.i32.i32(%i, 12)        After:  %q = sdiv i32 %i, 12
//          %f = call @hone.sealed.fmul.float.float(2.0, 3.0)          6.0
//
// A division or shift is given back to LLVM once it is defined for all its operands. Floating-point
// constants fold where IEEE 754 fixes the result and neither a NaN nor a flush to zero is near.

#include "compiler/analysis/value_ranges.h"
#include "compiler/ir/sealed.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::numerics {
namespace {

bool isDefinedInLlvm(const ir::Sealed &operation, analysis::ValueRanges &ranges) {
  CallInst &call = operation.call();
  // Only what holds everywhere counts: LLVM may move the plain operation out from under a condition.
  return call.getType()->isIntegerTy() &&
         ir::isDefinedFor(operation.opcode(), ranges.anywhere(call.getArgOperand(1)));
}

bool foldConstants(const ir::Sealed &operation) {
  CallInst &call = operation.call();
  if (!all_of(call.args(), IsaPred<Constant>))
    return false;
  Constant *result =
      operation.fold(map_to_vector(call.args(), [](Value *operand) { return cast<Constant>(operand); }));
  if (!result)
    return false;
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
  return true;
}

} // namespace

bool foldSealed(Function &function, FunctionAnalysisManager &analyses) {
  analysis::ValueRanges ranges(function, analyses);
  bool changed = false;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : make_early_inc_range(*block)) {
      const auto operation = ir::Sealed::match(&instruction);
      if (!operation) {
        // Plain steps between sealed ones fold too, so that a whole chain goes in one run.
        if (Constant *result = ConstantFoldInstruction(&instruction, function.getDataLayout())) {
          instruction.replaceAllUsesWith(result);
          changed = true;
        }
      } else if (!operation->isShift() && !operation->isIntegerDivision()) {
        changed |= foldConstants(*operation);
      } else if (isDefinedInLlvm(*operation, ranges)) {
        if (!foldConstants(*operation))
          operation->reveal();
        changed = true;
      }
    }
  return changed;
}

} // namespace hone::numerics
