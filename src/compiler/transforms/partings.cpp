#include "compiler/transforms/partings.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/address_spaces.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// Sorting costs a thread about as many instructions.
constexpr double leastWork = 100;

/// Fills in what comes before the parting. Returns an instruction there that rules out a run without effects.
const Instruction *traceBack(Parting &parting) {
  parting.before.insert_range(inverse_depth_first(parting.block));
  df_iterator_default_set<BasicBlock *> reached;
  reached.insert(parting.block);
  for ([[maybe_unused]] BasicBlock *block : depth_first_ext(&parting.block->getParent()->front(), reached))
    ;
  parting.before.remove_if([&](const BasicBlock *block) { return !reached.contains(block); });

  const Instruction *changingRead = nullptr;
  for (BasicBlock &block : *parting.block->getParent())
    for (Instruction &instruction : block) {
      if (!parting.before.contains(&block))
        break;
      const auto accesses = analysis::accessesOf(instruction);
      if (accesses.empty() ? (instruction.mayHaveSideEffects() || instruction.mayReadFromMemory()) &&
                                 !isAssumeLikeIntrinsic(&instruction)
                           : instruction.mayWriteToMemory() && !instruction.use_empty())
        return &instruction;
      for (const analysis::MemoryAccess &access : accesses)
        if (!analysis::isOutOfReach(access) && access.writes && analysis::mayBeIn(access, ir::localSpace))
          return &instruction;
        else if (!analysis::isOutOfReach(access) && access.writes)
          parting.writes.push_back(&instruction);
        else if (!analysis::isOutOfReach(access) && !instruction.hasMetadata(LLVMContext::MD_invariant_load))
          analysis::noteFirst(changingRead, instruction);
    }
  return parting.writes.empty() ? nullptr : changingRead;
}

} // namespace

Value *Parting::createWay(FunctionAnalysisManager &analyses) const {
  Instruction *end = block->getTerminator();
  IRBuilder<> builder(end);
  Value *way = builder.getInt32(0);
  if (repeats) {
    // A float's exponent and first digit give two ways for each doubling.
    constexpr unsigned otherDigits = 22, wayOfOne = 2 * 127;
    Value *count = SCEVExpander(analyses.getResult<ScalarEvolutionAnalysis>(*block->getParent()), "")
                       .expandCodeFor(repeats, nullptr, end);
    Value *bits = builder.CreateBitCast(builder.CreateUIToFP(count, builder.getFloatTy()), way->getType());
    way = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, builder.CreateLShr(bits, otherDigits),
                                        builder.getInt32(wayOfOne - 1));
  } else if (auto *choice = dyn_cast<SwitchInst>(end)) {
    for (const auto &option : choice->cases())
      way = builder.CreateSelect(builder.CreateICmpEQ(choice->getCondition(), option.getCaseValue()),
                                 builder.getInt32(option.getCaseIndex() % (ways - 2) + 1), way);
  } else {
    way = builder.CreateZExt(cast<BranchInst>(end)->getCondition(), way->getType());
  }
  way = builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateFreeze(way), builder.getInt32(ways - 2));
  return builder.CreateAdd(way, builder.getInt32(1));
}

Parting findParting(Function &kernel, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(kernel);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(kernel);
  // The work of each block and of all that only it leads to.
  DenseMap<const BasicBlock *, double> work;
  for (const DomTreeNode *node : post_order(dominators.getRootNode())) {
    const BasicBlock &block = *node->getBlock();
    double sum = sum_of(map_range(block, analysis::issueCost)) *
                 analysis::expectedRuns(block, loops, evolution, analysis::GuessedTrips::Typical);
    for (const DomTreeNode *child : node->children())
      sum += work.at(child->getBlock());
    work[&block] = sum;
  }

  Parting best{.refusal = protocol::Remark{"the data decides on no large branch and no loop's trips",
                                           ir::lineOf(kernel), "leave it out"}};
  double most = std::max(leastWork, work.at(&kernel.front()) / 4);
  const auto consider = [&](Parting parting, double decided) {
    if (decided <= most)
      return;
    if (const Instruction *obstacle = traceBack(parting); !obstacle)
      std::tie(best, most) = std::pair(std::move(parting), decided);
    else if (best.refusal)
      best.refusal = ir::refuse(*obstacle, "the code before the lanes part cannot be run again",
                                "read only buffers that the kernel does not write there");
  };
  for (BasicBlock *block : depth_first(&kernel)) {
    const Instruction *end = block->getTerminator();
    if (const Loop *loop = loops.getLoopFor(block->getSingleSuccessor());
        loop && loop->getLoopPreheader() == block) {
      const SCEV *repeats = evolution.getBackedgeTakenCount(loop);
      // Its threads are also sorted by the tests that lead to it, so it ranks before those.
      if (!isa<SCEVCouldNotCompute>(repeats) && SCEVExpander(evolution, "").isSafeToExpandAt(repeats, end) &&
          SCEVExprContains(repeats, [](const SCEV *part) {
            return isa<SCEVUnknown>(part) && analysis::isErratic(cast<SCEVUnknown>(part)->getValue());
          }))
        consider({.block = block, .culprit = &loop->getHeader()->back(), .repeats = repeats},
                 2 * work.at(loop->getHeader()));
    } else if (end->getNumSuccessors() > 1 && !loops.getLoopFor(block) &&
               analysis::isErratic(end->getOperand(0))) {
      double arms = 0;
      for (const BasicBlock *arm : successors(block))
        arms += arm->getSinglePredecessor() ? work.at(arm) : 0;
      consider({.block = block, .culprit = end}, arms);
    }
  }
  return best;
}

} // namespace hone::transforms
