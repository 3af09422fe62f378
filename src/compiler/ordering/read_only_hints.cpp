// Before:  %x = load %p, !invariant.load; barrier; %y = load %p, !invariant.load            from __ldg
// Between: %x = load %p, !alias.scope !read-only; barrier; %y = load %p, !alias.scope !read-only
// After:   %x = load %p, !invariant.load; barrier; %y = load %p                 if it writes before a barrier
//
// Programs use __ldg and const __restrict__ on bytes that were written before a barrier or a wait. LLVM moves
// an invariant load across those, and ptxas does the same with ld.global.nc. So such loads are ordinary ones
// until the last step, which makes read-only those that follow nothing that could have brought new data.

#include "compiler/analysis/synchronization.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/aliasing_hints.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {

bool deferReadOnlyHints(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : instructions(function))
    if (instruction.hasMetadata(LLVMContext::MD_invariant_load) &&
        getLoadStoreAddressSpace(&instruction) == ir::globalSpace) {
      instruction.setMetadata(LLVMContext::MD_invariant_load, nullptr);
      ir::hintReadOnly(instruction);
      changed = true;
    }
  return changed;
}

bool applyReadOnlyHints(Function &function, FunctionAnalysisManager &) {
  const analysis::LaterInstructions synchronized = analysis::findSynchronizedCode(function);
  for (Instruction &instruction : instructions(function))
    if (!synchronized.contains(instruction)) {
      if (auto *load = dyn_cast<LoadInst>(&instruction);
          load && load->isSimple() && ir::isDeclaredReadOnly(*load))
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(function.getContext(), {}));
    } else {
      ir::dropReadOnlyHint(instruction);
    }
  return true;
}

} // namespace hone::ordering
