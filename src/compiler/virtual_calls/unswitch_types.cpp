// Before:  %t = hone.type %v                        After:  switch (%t) {
//          loop { switch (%t) { case 1: A                   case 1: loop { A }
//                               case 2: B } }               case 2: loop { B } }
//
// Lanes whose objects differ then run their loops one after another, and each pays for what the cases share.
// So this is done where the whole warp has one object, or the cases share little.

#include "compiler/analysis/thread_dependence.h"
#include "compiler/virtual_calls/class_table.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// Limits on the code that the cases share and on a function's growth, in instructions.
constexpr size_t maxShared = 16, maxGrowth = 8000;

struct Candidate {
  Loop *loop;
  SwitchInst *choice;
  size_t growth;
};

bool canCopy(const Loop &loop) {
  return loop.isLoopSimplifyForm() && loop.isSafeToClone() &&
         none_of(loop.blocks(), [](const BasicBlock *block) {
           return any_of(*block, [](const Instruction &instruction) {
             return isa<CallBase>(instruction) && cast<CallBase>(instruction).isConvergent();
           });
         });
}

std::optional<Candidate> consider(Loop &loop, SwitchInst &choice, const DominatorTree &dominators) {
  size_t size = 0, shared = 0;
  for (const BasicBlock *block : loop.blocks()) {
    size += block->size();
    if (none_of(choice.cases(), [&](const auto &option) {
          const BasicBlock *arm = option.getCaseSuccessor();
          return arm->getUniquePredecessor() && dominators.dominates(arm, block);
        }))
      shared += block->size();
  }
  if (!loop.isLoopInvariant(choice.getCondition()) || !canCopy(loop) ||
      (shared > maxShared && analysis::mayVaryByThread(choice.getCondition())))
    return std::nullopt;
  return Candidate{&loop, &choice, size * choice.getNumCases()};
}

std::optional<Candidate> findCandidate(LoopInfo &loops, const DominatorTree &dominators, size_t budget) {
  for (Loop *loop : loops.getLoopsInPreorder())
    for (BasicBlock *block : loop->blocks())
      if (auto *choice = dyn_cast<SwitchInst>(block->getTerminator());
          choice && choice->getNumCases() > 0 && TypeTest::match(choice->getCondition()))
        if (const auto candidate = consider(*loop, *choice, dominators);
            candidate && candidate->growth <= budget)
          return candidate;
  return std::nullopt;
}

/// Returns the header of a copy in which the type is known.
BasicBlock *copyFor(const Loop &loop, Value *type, ConstantInt *known) {
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock *block : loop.blocks())
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", block->getParent()));
  copies[type] = known;
  remapInstructionsInBlocks(blocks, copies);

  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  for (BasicBlock *exit : exits)
    for (PHINode &result : exit->phis())
      for (unsigned way = 0, ways = result.getNumIncomingValues(); way < ways; ++way)
        if (loop.contains(result.getIncomingBlock(way))) {
          Value *value = result.getIncomingValue(way), *copy = copies.lookup(value);
          result.addIncoming(copy ? copy : value, cast<BasicBlock>(copies[result.getIncomingBlock(way)]));
        }
  return cast<BasicBlock>(copies[loop.getHeader()]);
}

/// Gives each case a copy of the loop. The loop itself stays for any other type: it may never reach the call,
/// as where there is no object.
void unswitch(const Loop &loop, SwitchInst &choice) {
  Value *type = choice.getCondition();
  Instruction *entry = loop.getLoopPreheader()->getTerminator();
  IRBuilder<> builder(entry);
  SwitchInst *outside = builder.CreateSwitch(builder.CreateFreeze(type), loop.getHeader());
  entry->eraseFromParent();
  for (const auto &option : choice.cases())
    outside->addCase(option.getCaseValue(), copyFor(loop, type, option.getCaseValue()));
  while (choice.getNumCases() > 0) {
    choice.case_begin()->getCaseSuccessor()->removePredecessor(choice.getParent(), /*KeepOneInputPHIs=*/true);
    choice.removeCase(choice.case_begin());
  }
}

} // namespace

bool unswitchTypes(Function &function, FunctionAnalysisManager &) {
  size_t budget = maxGrowth;
  for (;;) {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    const std::optional<Candidate> candidate = findCandidate(loops, dominators, budget);
    if (!candidate)
      return budget < maxGrowth;
    formLCSSARecursively(*candidate->loop, dominators, &loops, nullptr);
    unswitch(*candidate->loop, *candidate->choice);
    budget -= candidate->growth;
  }
}

} // namespace hone::virtual_calls
