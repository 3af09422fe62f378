// Before:  call i16 asm "add.f16 $0, $1, $2;"(%a, %b) convergent        After:  the same, not convergent
//
// Clang must take any inline PTX for an exchange between threads, which keeps LLVM from unrolling a loop or
// threading a branch around it. All of __half's arithmetic is inline PTX.

#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {

bool freeInlinePtx(Function &function, FunctionAnalysisManager &) {
  using enum ptx::Effect;
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    // LLVM's own intrinsics for bulk copies are convergent too.
    if (!ir::isInlinePtx(instruction) ||
        ir::inlinePtxEffects(instruction).has(Collective | Barrier | Asynchronous | ControlFlow))
      continue;
    auto &call = cast<CallInst>(instruction);
    call.setNotConvergent();
    call.addFnAttr(Attribute::WillReturn);
    changed = true;
  }
  return changed;
}

} // namespace hone::ordering
