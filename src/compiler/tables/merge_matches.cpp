// Before:  if (hone.search.fits()) {
//            if (i < n && s[i] == 'G' && i + 1 < n && s[i + 1] == 'I' && i + 2 < n && s[i + 2] == 'F')
//            found(0); if (i < n && s[i] == 'B' && i + 1 < n && s[i + 1] == 'M') found(1);  ...
//          } else the loop
// After:   if (i + 2 < n && the two words at s + i are allocated) {
//            if (some pattern starts with s[i], s[i + 1]) {
//              w = the word at s + i;
//              if ((w & 0xffffff) == "GIF") found(0);
//              if ((w & 0xffff) == "BM") found(1);  ...
//            }
//          } else the loop
//
// Reading ahead is harmless, as the bytes are allocated, and gives what the program would have read, as the
// kernel writes nothing that overlaps them.

#include "compiler/analysis/kernel_writes.h"
#include "compiler/ir/table_facts.h"
#include "compiler/tables/match_tests.h"

#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::tables {
namespace {

/// LLVM's own simplification would thread one pattern's tests into the next one's.
void straighten(Function &function) {
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock &block : function) {
      changed |= SimplifyInstructionsInBlock(&block);
      changed |= ConstantFoldTerminator(&block, /*DeleteDeadConditions=*/true);
    }
    changed |= EliminateUnreachableBlocks(function);
    for (BasicBlock &block : make_early_inc_range(drop_begin(function)))
      changed |= MergeBlockIntoPredecessor(&block) ||
                 (block.getSingleSuccessor() && block.getFirstNonPHIIt()->isTerminator() &&
                  isa<BranchInst>(block.getTerminator()) && TryToSimplifyUncondBranchFromEmptyBlock(&block));
  }
}

} // namespace

bool mergeMatches(Function &function, FunctionAnalysisManager &analyses) {
  const SmallVector<CallInst *> found = ir::findMarks(function, ir::searchMarkName);
  if (found.empty())
    return false;
  const SmallVector<WeakVH> marks(found.begin(), found.end());
  // The runtime also checks that no window lies in one of the kernel's variables.
  const std::set<protocol::Place> fixed = analysis::findFixedBuffers(
      *function.getParent(), analysis::findWrites(analysis::get<analysis::KernelMemory>(function, analyses)));
  const auto isOpen = [](Value *mark) { return mark && !mark->use_empty(); };
  straighten(function);
  for (const WeakVH &mark : marks) {
    if (isOpen(mark)) {
      assumeBounds(SearchRegion(cast<CallInst>(*mark)));
      straighten(function);
    }
    if (!isOpen(mark))
      continue;
    const SearchRegion region(cast<CallInst>(*mark));
    if (const auto window =
            InputWindow::load(region, [&](const protocol::Place &place) { return fixed.contains(place); })) {
      const SmallVector<MatchTest> tests = mergeMatchTests(region, *window);
      screenMatchTests(SearchRegion(cast<CallInst>(*mark)), *window, tests);
    }
  }
  for (CallInst *mark : ir::findMarks(function, ir::searchMarkName)) {
    mark->replaceAllUsesWith(ConstantInt::getTrue(function.getContext()));
    mark->eraseFromParent();
  }
  straighten(function);
  return true;
}

} // namespace hone::tables
