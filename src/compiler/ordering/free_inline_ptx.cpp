// Before:  call i16 asm "add.f16 $0, $1, $2;"(%a, %b) convergent        After:  the same, not convergent
//
// Clang must take any inline PTX for an exchange between threads, which keeps LLVM from unrolling a loop or
// threading a branch around it. All of __half's arithmetic is inline PTX.

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {
namespace {

/// Parts of the names of all instructions that involve other threads, or may.
constexpr StringLiteral collectiveWords[] = {"sync", "aligned", "bar", "vote", "shfl", "activemask",
                                             "call", "exit",    "ret", "bra",  "brx",  "trap"};

} // namespace

bool freeInlinePtx(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const auto *code = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    if (!code || any_of(collectiveWords, [&](StringRef word) { return code->getAsmString().contains(word); }))
      continue;
    call->setNotConvergent();
    call->addFnAttr(Attribute::WillReturn);
    changed = true;
  }
  return changed;
}

} // namespace hone::ordering
