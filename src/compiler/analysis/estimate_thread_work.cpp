// Given    for (k = 0; k < 100; ++k) sum += a[k] * b[index[k]]
// records  100 times the body's instructions, and 201 regions: each trip waits for index[k], then for b.
//
// These are Instr and Regions of "Program optimization space pruning for a multithreaded GPU" (CGO 2008),
// without the program's data. Both arms of a branch count, as they do for a warp whose threads disagree.

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/tuning_facts.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/ProfDataUtils.h>

using namespace llvm;

namespace hone::analysis {
namespace {

bool isGlobalAccess(const Instruction &instruction) {
  const Value *pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer)
    return false;
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  return space == ir::globalSpace ||
         (space == ir::genericSpace && !isOutOfReach(getUnderlyingObject(pointer)));
}

/// Loads are in flight together, unless one needs another's value, or stands behind a barrier or a store that
/// it cannot pass.
unsigned waitsOf(const BasicBlock &block) {
  DenseMap<const Value *, unsigned> waitsBefore;
  unsigned waits = 0, atBarrier = 0, atStore = 0;
  for (const Instruction &instruction : block) {
    if (isa<PHINode>(instruction))
      continue;
    unsigned own = atBarrier;
    for (const Value *operand : instruction.operand_values())
      own = std::max(own, waitsBefore.lookup(operand));
    if (isBarrier(instruction))
      own = atBarrier = waits + 1;
    else if (isa<StoreInst>(instruction) && isGlobalAccess(instruction))
      atStore = std::max(atStore, own);
    else if (isGlobalAccess(instruction) && !instruction.hasMetadata(ir::prefetchedName))
      own = 1 + (instruction.hasMetadata(LLVMContext::MD_invariant_load) ? own : std::max(own, atStore));
    waitsBefore[&instruction] = own;
    waits = std::max(waits, own);
  }
  return waits;
}

/// The edges that are marked as unlikely, as that to the generic body of a variant with data is.
SmallVector<BasicBlockEdge> findUnlikelyEdges(const Function &function) {
  constexpr uint64_t odds = 1000;
  SmallVector<BasicBlockEdge> edges;
  for (const BasicBlock &block : function)
    if (uint64_t first = 0, second = 0; isa<BranchInst>(block.back()) &&
                                        extractBranchWeights(block.back(), first, second) &&
                                        std::min(first, second) * odds < std::max(first, second))
      edges.emplace_back(&block, block.back().getSuccessor(second < first));
  return edges;
}

} // namespace

bool estimateThreadWork(Function &function, FunctionAnalysisManager &analyses) {
  if (!ir::isKernel(function))
    return false;
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  const SmallVector<BasicBlockEdge> unlikely = findUnlikelyEdges(function);
  ir::ThreadWork work;
  for (const BasicBlock &block : function) {
    if (any_of(unlikely, [&](const BasicBlockEdge &edge) { return dominators.dominates(edge, &block); }))
      continue;
    const double runs = expectedRuns(block, loops, evolution, GuessedTrips::Long);
    for (const Instruction &instruction : block)
      work.instructions += runs * issueCost(instruction);
    work.regions += runs * waitsOf(block);
  }
  ir::attachWork(*function.getParent(), work);
  return false;
}

} // namespace hone::analysis
