// Before:  %low = call asm "add.cc.u32 $0, $1, $2;"(%a, %b) memory(none)
// After:   %low = call asm sideeffect "add.cc.u32 $0, $1, $2;"(%a, %b) memory(inaccessiblemem: readwrite)
//
// LLVM takes inline PTX without `volatile` for a function of its operands, which it may move, merge or drop.
// That is wrong for statements that are linked by the carry flag or by a register that one of them declares,
// and for those that access memory, as the toolkit's __ldg of a __half does.

#include "compiler/ir/inline_ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {
namespace {

/// Whether it reads a carry that it has not set, or leaves one that it has not read. A chain that is whole in
/// one statement, as in libdevice, may move.
bool sharesCarry(StringRef text) {
  bool isSet = false;
  for (const StringRef operation : split(text, ';')) {
    const bool reads = ir::containsAny(operation, {"addc.", "subc.", "madc."});
    if (reads && !isSet)
      return true;
    if (reads || operation.contains(".cc"))
      isSet = operation.contains(".cc");
  }
  return isSet;
}

bool declaresForOthers(const Instruction &instruction) {
  const StringRef text = ir::inlinePtxOf(instruction);
  return text.contains(".reg") && (text.find(".reg") < text.find('{') || text.count('{') != text.count('}'));
}

} // namespace

bool pinInlinePtx(Function &function, FunctionAnalysisManager &) {
  const bool sharesRegisters = any_of(instructions(function), declaresForOthers);
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    const StringRef text = ir::inlinePtxOf(instruction);
    if (text.empty() || instruction.mayReadOrWriteMemory())
      continue;
    MemoryEffects effects = MemoryEffects::none();
    if (sharesRegisters || sharesCarry(text))
      effects |= MemoryEffects::inaccessibleMemOnly();
    // Textures do not change under a kernel.
    if (text.contains('[') && !ir::containsAny(text, {"tex.", "tld4."}))
      effects |= ir::writesMemory(text) ? MemoryEffects::unknown() : MemoryEffects::readOnly();
    if (effects.doesNotAccessMemory())
      continue;
    auto &call = cast<CallInst>(instruction);
    call.setMemoryEffects(effects);
    // The back end looks only at this flag.
    ir::rewriteInlinePtx(call, text, /*hasSideEffects=*/true);
    changed = true;
  }
  return changed;
}

} // namespace hone::ordering
