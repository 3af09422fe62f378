#include "compiler/tables/residual_review.h"

#include "compiler/analysis/module_state.h"
#include "compiler/ir/table_facts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

using namespace llvm;

namespace hone::tables {
namespace {

/// Whether threads must execute this together. That includes volatile accesses, which older programs rely on
/// a warp's lanes to make at once.
bool involvesOtherThreads(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return instruction.isVolatile();
  const Function *callee = call->getCalledFunction();
  return call->isConvergent() && !(callee && !callee->isIntrinsic() && analysis::isSystemCall(*callee));
}

/// Whether there is a block from which either of two of these blocks can come next.
bool areAlternatives(ArrayRef<const BasicBlock *> copies) {
  const SmallPtrSet<const BasicBlock *, 16> stops(from_range, copies);
  DenseMap<const BasicBlock *, const BasicBlock *> nextCopy;
  for (const BasicBlock *copy : copies)
    for (SmallVector<const BasicBlock *> pending(predecessors(copy)); !pending.empty();) {
      const BasicBlock *block = pending.pop_back_val();
      const auto [entry, isNew] = nextCopy.try_emplace(block, copy);
      if (entry->second != copy)
        return true;
      if (isNew && !stops.contains(block))
        append_range(pending, predecessors(block));
    }
  return false;
}

} // namespace

bool splitsThreads(Function &code, const Residual &residual) {
  DenseMap<const BasicBlock *, SmallVector<const BasicBlock *>> copies;
  for (const BasicBlock &block : code)
    if (const BasicBlock *original = residual.blocks.lookup(&block).original)
      copies[original].push_back(&block);
  return any_of(copies, [](const auto &entry) {
    return entry.second.size() > 1 && any_of(*entry.first, involvesOtherThreads) &&
           areAlternatives(entry.second);
  });
}

double relativeCost(Function &code, const Residual &residual, double guardCost, bool countsUnrolling) {
  struct Path {
    double cost = 0;
    const BasicBlock *previous = nullptr;
  };
  // The generic form of a search runs only at the end of its buffer.
  SmallPtrSet<BasicBlock *, 32> visited;
  for (CallInst *mark : ir::findMarks(code, ir::searchMarkName))
    visited.insert(mark->getParent()->getTerminator()->getSuccessor(1));
  SmallVector<BasicBlock *> order;
  copy(post_order_ext(&code.getEntryBlock(), visited), std::back_inserter(order));

  DenseMap<const BasicBlock *, Path> longest;
  DenseMap<const BasicBlock *, double> singleCosts;
  const BasicBlock *last = order.back();
  double total = guardCost;
  for (const BasicBlock *block : reverse(order)) {
    const Residual::Block record = residual.blocks.lookup(block);
    Path path;
    for (const BasicBlock *before : predecessors(block))
      if (const auto known = longest.find(before); known != longest.end() && known->second.cost >= path.cost)
        path = {known->second.cost, before};
    // Where an ordinary variant could unroll too, it would also load several values at once.
    path.cost +=
        record.frequency * (record.cost + (countsUnrolling ? record.savedByTables + record.savedOtherwise
                                                           : record.savedByTables / 2.0));
    longest[block] = path;
    if (path.cost >= longest[last].cost)
      last = block;
    total += record.frequency * record.cost;
    singleCosts[record.original] = record.frequency * record.cost;
  }

  // The arms that the longest path leaves out cost the original as much.
  double original = longest[last].cost;
  for (const BasicBlock *block = last; block; block = longest[block].previous)
    singleCosts.erase(residual.blocks.lookup(block).original);
  for (const auto &[block, cost] : singleCosts)
    original += cost;
  return total / std::max(original, 1.0);
}

} // namespace hone::tables
