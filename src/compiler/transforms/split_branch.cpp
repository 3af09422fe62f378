// Before:  kernel:  log[i] = 1; if (mask[i]) out[i] = heavy(i); else out[i] = light(i);
// After:   kernel:        log[i] = 1; if (!mask[i]) out[i] = light(i);
//          kernel.heavy:  if (mask[i]) out[i] = heavy(i);
// or, with a list:
//          kernel:        log[i] = 1; if (mask[i]) list[count++] = i; else out[i] = light(i);
//          kernel.heavy:  for (i : list) out[i] = heavy(i);
//
// Threads that do not synchronise, and touch nothing that another writes, may run in any order, so those that
// come to the heavy arm may pause there until all others are done. The second kernel brings them back to that
// point by running the code before it again, without its effects. What it cannot repeat, such as a load of
// memory that the kernel writes, is in the list.

#include "compiler/analysis/independence.h"
#include "compiler/analysis/kernel_writes.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/transforms/branch_arms.h"
#include "compiler/transforms/thread_list.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// Leaves one read of each, at the start, where the second kernel can put the saved value in its place.
SmallVector<Instruction *> gatherThreadRegisters(Function &kernel) {
  MapVector<Intrinsic::ID, Instruction *> reads;
  for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
    if (!analysis::readsThreadRegister(instruction))
      continue;
    const auto [first, isNew] =
        reads.try_emplace(cast<IntrinsicInst>(instruction).getIntrinsicID(), &instruction);
    if (isNew) {
      instruction.moveBefore(kernel.getEntryBlock().begin());
    } else {
      instruction.replaceAllUsesWith(first->second);
      instruction.eraseFromParent();
    }
  }
  return to_vector(make_second_range(reads));
}

/// LLVM takes these for pure, but another launch may put the thread elsewhere. Inline PTX may ask too.
bool mayAskForPlacement(const CallBase &call) {
  return ir::inlinePtxEffects(call).has(ptx::Effect::ReadsSpecialRegister) ||
         is_contained({Intrinsic::nvvm_read_ptx_sreg_smid, Intrinsic::nvvm_read_ptx_sreg_warpid,
                       Intrinsic::nvvm_read_ptx_sreg_gridid},
                      call.getIntrinsicID());
}

/// The instructions before the branch that the second kernel must not run again. Returns one that it must,
/// and cannot.
const Instruction *findUnrepeatable(Function &kernel, const BranchArms &arms,
                                    SmallVectorImpl<Instruction *> &found,
                                    FunctionAnalysisManager &analyses) {
  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(kernel, analyses);
  const analysis::KernelWrites writes = analysis::findWrites(memory);
  const std::set<protocol::Place> fixed = analysis::findFixedBuffers(*kernel.getParent(), writes);
  // Whether each access of an instruction may be made again: it is the thread's own, or reads what nothing
  // writes. Shared memory may come out differently, as when several threads write to elect one.
  DenseMap<const Instruction *, SmallVector<bool, 2>> accesses;
  for (const analysis::MemoryAccess &access : memory.accesses)
    accesses[access.instruction].push_back(
        (analysis::isOutOfReach(access) && (access.writes || !analysis::mayBeIn(access, ir::sharedSpace))) ||
        (!access.writes &&
         (access.instruction->hasMetadata(LLVMContext::MD_invariant_load) ||
          (!access.mayBeAnywhere && !access.roots.empty() && writes.variables.empty() &&
           all_of(access.roots, [&](const auto &root) { return fixed.contains(root.second); })))));

  for (Instruction &instruction : instructions(kernel)) {
    if (!arms.before.contains(instruction.getParent()) || instruction.isLifetimeStartOrEnd())
      continue;
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (const auto known = accesses.find(&instruction); known != accesses.end()) {
      // A copy lists its target first.
      if (known->second.front() && !known->second.back())
        return &instruction;
      if (!known->second.front())
        found.push_back(&instruction);
    } else if (call && call->isConvergent() && isa<IntrinsicInst>(call)
                   ? call->getIntrinsicID() == Intrinsic::nvvm_activemask
                   : instruction.mayHaveSideEffects() || instruction.mayReadFromMemory()) {
      if (call && call->isConvergent())
        return &instruction;
      found.push_back(&instruction);
    } else if (call && mayAskForPlacement(*call) && !is_contained(found, &instruction)) {
      found.push_back(&instruction);
    }
  }
  return nullptr;
}

/// In the second kernel, threads that would not come to the heavy arm leave; with a list there are none.
void cutLightEdges(Function &second, const BranchArms &arms, ValueToValueMapTy &copies, bool listed) {
  BasicBlock *exit = BasicBlock::Create(second.getContext(), "", &second);
  ReturnInst::Create(second.getContext(), exit);
  for (const BasicBlock *original : arms.before) {
    auto *block = cast<BasicBlock>(copies[original]);
    Instruction *end = block->getTerminator();
    for (unsigned i = 0; i < end->getNumSuccessors(); ++i) {
      const BasicBlock *next = original->getTerminator()->getSuccessor(i);
      if (next == arms.heavy || arms.before.contains(next))
        continue;
      end->getSuccessor(i)->removePredecessor(block, /*KeepOneInputPHIs=*/true);
      end->setSuccessor(i, exit);
      if (auto *branch = dyn_cast<BranchInst>(end); branch && listed)
        branch->setCondition(ConstantInt::getBool(second.getContext(), i == 1));
    }
  }
  removeUnreachableBlocks(second);
}

/// In the first kernel, the heavy arm only notes the thread.
void cutHeavyArm(Function &kernel, const BranchArms &arms, const ThreadList *list,
                 ArrayRef<Instruction *> saved) {
  BasicBlock *exit = BasicBlock::Create(kernel.getContext(), "", &kernel);
  BasicBlock *parent = arms.heavy->getSinglePredecessor();
  arms.heavy->removePredecessor(parent, /*KeepOneInputPHIs=*/true);
  parent->getTerminator()->replaceSuccessorWith(arms.heavy, exit);
  IRBuilder<> builder(exit);
  SmallVector<Value *> values;
  // Not every path to the branch computes each of them.
  for (Instruction *value : saved) {
    auto *slot = new AllocaInst(value->getType(), 0, "", kernel.getEntryBlock().begin());
    new StoreInst(Constant::getNullValue(value->getType()), slot, std::next(slot->getIterator()));
    new StoreInst(value, slot, std::next(value->getIterator()));
    values.push_back(builder.CreateLoad(value->getType(), slot));
  }
  if (list)
    list->createAppend(builder, values);
  builder.CreateRetVoid();
  removeUnreachableBlocks(kernel);
}

} // namespace

/// The parameter is "branch" or "list". After a refusal, the kernel is as good as it was.
ir::Refusal splitBranch(Function &kernel, StringRef parameter, FunctionAnalysisManager &analyses) {
  // The pass comes to the second kernel too.
  if (!ir::partNameOf(kernel).empty())
    return {};
  const bool listed = parameter == "list";
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  const BranchArms arms = findArms(kernel, dominators, analyses);
  if (arms.refusal)
    return arms.refusal;
  if (const auto tie = analysis::get<analysis::ThreadRelations>(kernel, analyses).againstChangingLanes();
      tie && listed)
    return tie;
  // The reasons below say more, if they hold too.
  ir::Refusal refusal = analysis::requireNoConflicts(kernel, analyses);
  SmallVector<Instruction *> once = listed ? gatherThreadRegisters(kernel) : SmallVector<Instruction *>();
  analysis::invalidate(kernel, analyses);
  if (const Instruction *needed = findUnrepeatable(kernel, arms, once, analyses))
    return ir::refuse(*needed, "the code before the branch cannot be run again", "move this into the arms");

  ValueToValueMapTy copies;
  Function *second = CloneFunction(&kernel, copies);
  SmallVector<WeakVH> standIns;
  for (Instruction *original : once) {
    auto *copy = cast<Instruction>(copies[original]);
    if (standIns.emplace_back(); !copy->use_empty())
      copy->replaceAllUsesWith(
          standIns.back() = new FreezeInst(PoisonValue::get(copy->getType()), "", copy->getIterator()));
    copy->eraseFromParent();
  }
  cutLightEdges(*second, arms, copies, listed);
  ADCEPass().run(*second, analyses);
  analyses.clear(*second, "");

  SmallVector<Instruction *> saved;
  for (const auto [original, standIn] : zip_equal(once, standIns))
    if (standIn)
      saved.push_back(original);
  ThreadList list(saved);
  const auto isInLoop = [&](const Instruction *value) {
    return loops.getLoopFor(value->getParent()) != nullptr;
  };
  if (listed ? !list.fits() || any_of(saved, isInLoop) : !saved.empty())
    refusal = ir::refuse(saved.empty() ? arms.branch() : *saved.back(),
                         listed ? "the heavy arm needs too much of what the kernel reads and also writes"
                                : "the second part could find other values before the branch",
                         "write the results to other buffers than those that are read before the branch");
  if (refusal) {
    second->eraseFromParent();
    return refusal;
  }

  if (listed) {
    list.addToPlan(kernel, *second);
    erase(standIns, nullptr);
    for (const auto [standIn, value] : zip_equal(standIns, list.createWalk(*second)))
      standIn->replaceAllUsesWith(value);
  }
  ir::attachTransformedLine(*kernel.getParent(), ir::lineOf(arms.branch()));
  second->setName(kernel.getName() + ".heavy");
  ir::setPartName(kernel, "light");
  ir::setPartName(*second, "heavy");
  cutHeavyArm(kernel, arms, listed ? &list : nullptr, saved);
  return {};
}

} // namespace hone::transforms
