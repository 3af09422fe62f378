#include "compiler/schedule/regions.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/sealed.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/PostDominators.h>

using namespace llvm;

namespace hone::schedule {
namespace {

// In issued instructions. Masked code runs for members that would have skipped it, which pays where their
// loads are then in flight together.
constexpr unsigned mostMasked = 24, mostMaskedWithLoads = 160;

/// A new start has local arrays of its own, so writes to those leave no trace.
bool leavesTrace(const Instruction &instruction) {
  const auto *fill = dyn_cast<MemIntrinsic>(&instruction);
  const Value *target = fill ? fill->getDest() : getLoadStorePointerOperand(&instruction);
  return instruction.mayWriteToMemory() && !isAssumeLikeIntrinsic(&instruction) &&
         !(target && isa<AllocaInst>(getUnderlyingObjectAggressive(target)));
}

bool onlyReturns(const BasicBlock &block) { return isa<ReturnInst>(block.front()); }

/// What a branch's condition is computed from, as far back as the loads.
SmallSetVector<const Instruction *, 16> sourcesOf(const BranchInst &branch) {
  SmallSetVector<const Instruction *, 16> sources;
  sources.insert(&branch);
  for (size_t next = 0; next < sources.size(); ++next)
    if (!sources[next]->mayReadFromMemory())
      for (const Value *operand : sources[next]->operand_values())
        if (const auto *source = dyn_cast<Instruction>(operand))
          sources.insert(source);
  return sources;
}

bool isThreadsData(const Instruction *value) {
  const auto *load = dyn_cast<LoadInst>(value);
  return load ? analysis::mayVaryByThread(load->getPointerOperand()) : value->mayReadFromMemory();
}

/// Whether it counts a loop's trips, or tests bounds: it depends on the block, and on no thread's own data.
bool tendsToAgree(const BranchInst &branch, bool hasLoop) {
  const auto sources = sourcesOf(branch);
  return none_of(sources, isThreadsData) &&
         (hasLoop || any_of(sources, [](const Instruction *value) {
            const auto shape = ir::shapeReadOf(value);
            return shape ? shape->isIndex && shape->place.source == protocol::Place::Source::Grid
                         : isa<PHINode>(value);
          }));
}

bool leaksValues(const Region &region) {
  for (BasicBlock *block : region.blocks)
    for (const Instruction &value : *block)
      for (const Use &use : value.uses()) {
        auto *user = cast<Instruction>(use.getUser());
        const auto *phi = dyn_cast<PHINode>(user);
        if (!region.blocks.contains(phi ? phi->getIncomingBlock(use) : user->getParent()))
          return true;
      }
  return false;
}

} // namespace

Regions::Regions(Function &kernel, FunctionAnalysisManager &analyses, bool keepsConvergence)
    : dominators_(analyses.getResult<DominatorTreeAnalysis>(kernel)),
      postDominators_(analyses.getResult<PostDominatorTreeAnalysis>(kernel)),
      loops_(analyses.getResult<LoopAnalysis>(kernel)), keepsConvergence_(keepsConvergence) {
  ReversePostOrderTraversal<Function *> order(&kernel);
  order_.assign(order.begin(), order.end());
  isReducible_ = !containsIrreducibleCFG<BasicBlock *>(order, loops_);
}

BasicBlock *Regions::postDominatorOf(BasicBlock *block) const {
  BasicBlock *next = postDominators_.getNode(block)->getIDom()->getBlock();
  return next && onlyReturns(*next) ? nullptr : next;
}

const Region *Regions::around(BasicBlock &branch) {
  const auto [known, isNew] = byBranch_.try_emplace(&branch);
  if (!isNew || !isReducible_)
    return known->second;
  const Region *region = &from(branch);
  while (BasicBlock *earlier = earlierSplit(*region))
    region = &from(*earlier);
  const bool holdsBranch = region->split == &branch || region->blocks.contains(&branch);
  return known->second = holdsBranch && !leaksValues(*region) ? region : nullptr;
}

Region &Regions::from(BasicBlock &split) {
  std::unique_ptr<Region> &region = bySplit_[&split];
  if (region)
    return *region;
  BasicBlock *join = postDominatorOf(&split);
  df_iterator_default_set<BasicBlock *> reached;
  for (;; join = postDominatorOf(join)) {
    reached.clear();
    reached.insert(join);
    for (BasicBlock *next : successors(&split))
      for ([[maybe_unused]] BasicBlock *block : depth_first_ext(next, reached)) {
      }
    // Members that met inside a loop which the region enters or repeats could be in different trips.
    const Loop *loop = join ? loops_.getLoopFor(join) : nullptr;
    while (loop &&
           !(reached.contains(loop->getHeader()) && (loop->getHeader() != join || !loop->contains(&split))))
      loop = loop->getParentLoop();
    if (!loop)
      break;
  }
  region = std::make_unique<Region>(&split, join);
  region->blocks.insert_range(
      make_filter_range(order_, [&](BasicBlock *block) { return block != join && reached.contains(block); }));
  describe(*region);
  return *region;
}

/// Whether a vote at this exit of a loop has all lanes that could meet again in the region. Those that come
/// by on another way, or have left in an earlier trip, would stay behind in the other copy.
bool Regions::takesWholeWarp(const Region &region, const Loop &loop) const {
  return loop.getLoopLatch() && dominators_.dominates(region.split, loop.getLoopLatch()) &&
         all_of(region.blocks, [&](const BasicBlock *block) {
           return loop.contains(block) || none_of(*block, std::mem_fn(&Instruction::mayReadOrWriteMemory));
         });
}

/// Where the region would have to begin in order to be copied, or null if it can be.
BasicBlock *Regions::earlierSplit(const Region &region) const {
  const Loop *own = loops_.getLoopFor(region.split), *repeated = nullptr;
  for (const Loop *loop = own; loop; loop = loop->getParentLoop())
    repeated = region.blocks.contains(loop->getHeader()) ? loop : repeated;
  // A copy that is entered in the middle of a nest would have a loop with two headers.
  if (repeated && (repeated != own || region.atSplit != Region::Way::Agreed ||
                   (keepsConvergence_ && !takesWholeWarp(region, *own))))
    return dominators_.getNode(repeated->getHeader())->getIDom()->getBlock();
  if (!keepsConvergence_)
    return nullptr;
  BasicBlock *top = repeated ? repeated->getHeader() : region.split, *common = top;
  for (BasicBlock *block : region.blocks)
    common = onlyReturns(*block) ? common : dominators_.findNearestCommonDominator(common, block);
  return common == top ? nullptr : common;
}

void Regions::describe(Region &region) const {
  unsigned cost = 0;
  bool loads = false, isStraight = true, hasLoop = false;
  for (BasicBlock *block : region.blocks) {
    hasLoop |= loops_.isLoopHeader(block);
    isStraight &= isa<BranchInst, ReturnInst>(block->getTerminator());
    for (Instruction &instruction : *block) {
      cost += analysis::issueCost(instruction);
      loads |= isa<LoadInst>(instruction);
      isStraight &= !analysis::callsFunction(instruction);
      analysis::noteFirst(region.barrier, instruction, analysis::isBarrier(instruction));
      analysis::noteFirst(region.collective, instruction, analysis::isWarpCollective(instruction));
    }
  }
  const auto *branch = dyn_cast<BranchInst>(region.split->getTerminator());
  region.mayBeMasked = branch && isStraight && !hasLoop && !region.barrier && !region.collective &&
                       cost <= mostMaskedWithLoads;
  region.atSplit = region.within =
      region.mayBeMasked && (loads || cost <= mostMasked) ? Region::Way::Masked : Region::Way::InTurn;
  if (branch && branch->isConditional() &&
      (region.barrier || ((!region.join || cost > mostMasked || hasLoop) && tendsToAgree(*branch, hasLoop))))
    region.atSplit = Region::Way::Agreed;
  BasicBlock *firstArm = *succ_begin(region.split);
  const Loop *loop = loops_.getLoopFor(region.split);
  region.usualArm = firstArm == region.join || (loop && !loop->contains(firstArm));
  region.canRestart = !region.join && none_of(inverse_depth_first(region.split), [](const BasicBlock *block) {
    return any_of(*block, leavesTrace);
  });
}

} // namespace hone::schedule
