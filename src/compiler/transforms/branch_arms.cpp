#include "compiler/transforms/branch_arms.h"

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/register_pressure.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// By the estimate. Below it, every multiprocessor is full anyway.
constexpr unsigned freeRegisters = 24;
constexpr unsigned leastSaving = 6;

BranchArms divideAt(BasicBlock &heavy) {
  BranchArms arms{.heavy = &heavy};
  arms.after.insert_range(depth_first(&heavy));
  arms.before.insert_range(inverse_depth_first(heavy.getSinglePredecessor()));
  for (const BasicBlock *block : arms.before)
    for (const BasicBlock *next : successors(block))
      if (next != &heavy && !arms.before.contains(next))
        arms.light.insert_range(depth_first(next));
  return arms;
}

template <class Predicate> const Instruction *anyIn(const BranchArms::Blocks &blocks, Predicate holds) {
  for (const BasicBlock *block : blocks)
    if (const auto found = find_if(*block, holds); found != block->end())
      return &*found;
  return nullptr;
}

bool dependsOnMemory(const Instruction &branch) {
  SmallSetVector<const Value *, 16> sources;
  sources.insert(&branch);
  for (size_t next = 0; next < sources.size(); ++next)
    if (isa<LoadInst>(sources[next]) && !ir::placeOf(sources[next]))
      return true;
    else if (const auto *instruction = dyn_cast<Instruction>(sources[next]))
      sources.insert_range(instruction->operand_values());
  return false;
}

/// The edge behind which the rest needs the fewest registers, and of those the one with the least code behind
/// it.
BranchArms chooseEdge(Function &kernel, const DominatorTree &dominators) {
  auto needs = analysis::measurePressure(kernel);
  // ptxas takes more registers for a longer block, to overlap its instructions.
  for (auto &[block, need] : needs)
    need += 2 * Log2_64(block->size());
  const unsigned peak = *max_element(make_second_range(needs));

  BranchArms best{.refusal = protocol::Remark{"no branch needs many more registers than the rest",
                                              ir::lineOf(kernel),
                                              "put the work that few threads need behind a test"}};
  std::pair<unsigned, size_t> least{UINT_MAX, 0};
  for (BasicBlock &block : kernel) {
    const BasicBlock *parent = block.getSinglePredecessor();
    if (!parent || parent->getSingleSuccessor() || !dominators.isReachableFromEntry(&block))
      continue;
    std::pair<unsigned, size_t> rest{freeRegisters, 0};
    for (const auto &[other, need] : needs)
      if (dominators.dominates(&block, other))
        ++rest.second;
      else
        rest.first = std::max(rest.first, need);
    if (rest.first + leastSaving > peak || rest >= least)
      continue;
    BranchArms arms = divideAt(block);
    // A test of the bounds leaves the other threads nothing to do.
    if (!dependsOnMemory(*parent->getTerminator()) && !anyIn(arms.light, [](const Instruction &instruction) {
          return instruction.mayWriteToMemory() && !isa<IntrinsicInst>(instruction);
        }))
      continue;
    if (!arms.after.contains(parent))
      std::tie(best, least) = std::pair(std::move(arms), rest);
    else if (!best.heavy)
      best.refusal = ir::refuse(*parent->getTerminator(), "its heavy branch is inside a loop",
                                "give each thread one item, or test before the loop");
  }
  return best;
}

ir::Refusal refuseReordering(Function &kernel, const BranchArms &arms, FunctionAnalysisManager &analyses) {
  const auto &relations = analysis::get<analysis::ThreadRelations>(kernel, analyses);
  if (const analysis::Obstacle obstacle = relations.againstReordering())
    return obstacle;
  // The heavy arm may have its own: there, the others count as having exited.
  if (const Instruction *collective = anyIn(arms.light, analysis::isCollective))
    return ir::refuse(*collective, "the light arm, or the code after both, has a barrier or warp collective",
                      "move it before the branch, or to a later kernel");
  const bool shares = relations.sharedMemory != nullptr;
  const bool hasLocals = any_of(instructions(kernel), IsaPred<AllocaInst>);
  for (const analysis::MemoryAccess &access :
       analysis::get<analysis::KernelMemory>(kernel, analyses).accesses) {
    const BasicBlock *block = access.instruction->getParent();
    if (access.writes && shares && arms.light.contains(block) && analysis::mayBeIn(access, ir::sharedSpace))
      return ir::refuse(*access.instruction, "the arms may share memory of the block",
                        "write shared memory only before the branch");
    if (access.writes && arms.before.contains(block) && !analysis::isOutOfReach(access) &&
        ((shares && analysis::mayBeIn(access, ir::sharedSpace)) ||
         (hasLocals && analysis::mayBeIn(access, ir::localSpace))))
      return ir::refuse(*access.instruction,
                        "a write before the branch may or may not be to the thread's own memory",
                        "use one pointer for global memory and another for the rest");
  }
  return {};
}

} // namespace

BranchArms findArms(Function &kernel, const DominatorTree &dominators, FunctionAnalysisManager &analyses) {
  BranchArms arms = chooseEdge(kernel, dominators);
  if (arms.heavy)
    arms.refusal = refuseReordering(kernel, arms, analyses);
  return arms;
}

} // namespace hone::transforms
