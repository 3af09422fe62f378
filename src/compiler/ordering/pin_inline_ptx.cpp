// Before:  %low = call asm "add.cc.u32 $0, $1, $2;"(%a, %b) memory(none)
// After:   %low = call asm sideeffect "add.cc.u32 $0, $1, $2;"(%a, %b) memory(inaccessiblemem: readwrite)
//
// LLVM takes inline PTX without `volatile` for a function of its operands, which it may move, merge or drop.
// That is wrong for statements that are linked by the carry flag or by a register that one of them declares,
// and for those that access memory, as the toolkit's __ldg of a __half does.

#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {

bool pinInlinePtx(Function &function, FunctionAnalysisManager &) {
  using enum ptx::Effect;
  const bool sharesRegisters = any_of(instructions(function), [](const Instruction &instruction) {
    return ir::inlinePtxEffects(instruction).has(DeclaresRegister);
  });
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    if (!ir::isInlinePtx(instruction) || instruction.mayReadOrWriteMemory())
      continue;
    const ptx::Effects effects = ir::inlinePtxEffects(instruction);
    MemoryEffects memory = MemoryEffects::none();
    // A chain of carries that is whole in one statement, as in libdevice, may move.
    if (sharesRegisters || effects.has(SharesCarry | NeedsContext | OtherState))
      memory |= MemoryEffects::inaccessibleMemOnly();
    if (effects.has(ReadsMemory | WritesMemory))
      memory |= effects.has(WritesMemory) ? MemoryEffects::unknown() : MemoryEffects::readOnly();
    if (memory.doesNotAccessMemory())
      continue;
    auto &call = cast<CallInst>(instruction);
    call.setMemoryEffects(memory);
    // The back end looks only at this flag.
    ir::setHasSideEffects(call);
    changed = true;
  }
  return changed;
}

} // namespace hone::ordering
