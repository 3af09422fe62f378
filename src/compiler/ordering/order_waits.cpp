// Before:  while (!*ready) {}; x = *data;        After:  while (!*ready) { asm volatile("" ::: "memory"); }
//                                                        x = *data;
//
// A volatile load orders no other access. A wait without a fence works under nvcc where some store may
// overlap the data, which keeps the load in its place. A variant may know that none does.

#include "compiler/ir/inline_ptx.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {

bool orderWaits(Function &function, FunctionAnalysisManager &analyses) {
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    auto *poll = dyn_cast<LoadInst>(&instruction);
    if (!poll || poll->isSimple() || isa<AllocaInst>(getUnderlyingObject(poll->getPointerOperand())) ||
        ir::markerOf(*poll->getNextNode()) == ir::Marker::MayBeWaiting)
      continue;
    const Loop *loop = analyses.getResult<LoopAnalysis>(function).getLoopFor(poll->getParent());
    ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    // A loop with a count of its own only reads the variable.
    if (loop && evolution.isLoopInvariant(evolution.getSCEV(poll->getPointerOperand()), loop) &&
        !evolution.hasLoopInvariantBackedgeTakenCount(loop)) {
      ir::createCompilerFence(*poll->getNextNode(), ir::Marker::MayBeWaiting);
      changed = true;
    }
  }
  return changed;
}

} // namespace hone::ordering
