// Before:  if (keeps) out[atomicAdd(count, 1)] = x;
// After:   if (keeps) place = atomicAdd(&taken, 1);                      in shared memory
//          __syncthreads();  if (first) start = atomicAdd(count, taken);  __syncthreads();
//          if (keeps) out[start + place] = x;
//
// ptxas takes one range of a counter for each warp, and this takes one for each block. Each thread gets a
// number that it could have got from the program's own atomic.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/transforms/atomic_targets.h"
#include "compiler/transforms/block_code.h"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// Each costs a block two barriers.
constexpr unsigned maxCounters = 4;

bool takesNumber(const analysis::MemoryAccess &access) {
  const auto *atomic = dyn_cast<AtomicRMWInst>(access.instruction);
  return atomic && atomic->getOperation() == AtomicRMWInst::Add && !atomic->use_empty() &&
         isPlainAtomic(*atomic) && !isOutOfReach(access) && analysis::isSameForLaunch(access.pointer);
}

/// The code from just behind an atomic to the first block that all threads come to.
struct Tail {
  df_iterator_default_set<BasicBlock *> blocks;
  BasicBlock *join = nullptr;
};

/// Nothing unless threads enter it only through `first`, and at most once.
std::optional<Tail> tailFrom(BasicBlock &first, FunctionAnalysisManager &analyses) {
  Function &kernel = *first.getParent();
  const PostDominatorTree &postDominators = analyses.getResult<PostDominatorTreeAnalysis>(kernel);
  const CycleInfo &cycles = analyses.getResult<CycleAnalysis>(kernel);
  Tail tail{.join = postDominators.findNearestCommonDominator(&kernel.front(), &first)};
  if (!tail.join || cycles.getCycle(&first) || cycles.getCycle(tail.join))
    return std::nullopt;
  tail.blocks.insert(tail.join);
  for (BasicBlock *block : depth_first_ext(&first, tail.blocks))
    if (!analyses.getResult<DominatorTreeAnalysis>(kernel).dominates(&first, block))
      return std::nullopt;
  tail.blocks.erase(tail.join);
  return tail;
}

/// Leads all threads through one new block, and then those that have come from the atomic on to `first`.
/// Returns the new block's phi that tells those.
PHINode *meetBefore(BasicBlock &first, const Tail &tail, const DominatorTree &dominators) {
  Function &kernel = *first.getParent();
  BasicBlock *taker = first.getSinglePredecessor();
  for (PHINode *phi : to_vector(make_pointer_range(tail.join->phis())))
    DemotePHIToStack(phi);
  for (Instruction *value : to_vector(make_pointer_range(instructions(kernel))))
    if (!dominators.dominates(value->getParent(), tail.join) && !tail.blocks.contains(value->getParent()) &&
        any_of(value->users(),
               [&](User *user) { return tail.blocks.contains(cast<Instruction>(user)->getParent()); }))
      DemoteRegToStack(*value);
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", &kernel, &first));
  BasicBlock *meeting = builder.GetInsertBlock();
  for (BasicBlock *before : to_vector(predecessors(tail.join)))
    if (!tail.blocks.contains(before))
      before->getTerminator()->replaceSuccessorWith(tail.join, meeting);
  taker->getTerminator()->replaceSuccessorWith(&first, meeting);
  PHINode *takes = builder.CreatePHI(builder.getInt1Ty(), 2);
  for (BasicBlock *before : predecessors(meeting))
    takes->addIncoming(builder.getInt1(before == taker), before);
  builder.CreateCondBr(takes, &first, tail.join);
  return takes;
}

bool takeRange(AtomicRMWInst &atomic, FunctionAnalysisManager &analyses) {
  Function &kernel = *atomic.getFunction();
  BasicBlock &first = *atomic.getParent()->splitBasicBlock(atomic.getNextNode());
  analysis::invalidate(kernel, analyses);
  const std::optional<Tail> tail = tailFrom(first, analyses);
  if (!tail)
    return false;

  Type *type = atomic.getType();
  const uint64_t size = kernel.getDataLayout().getTypeStoreSize(type);
  IRBuilder<> builder(&*kernel.front().getFirstNonPHIOrDbgOrAlloca());
  Value *shared = createSharedArray(*kernel.getParent(), size), *counter = atomic.getPointerOperand();
  const auto isFirst = [&] { return builder.CreateIsNull(ir::createFlatBlock(builder).first); };

  builder.SetInsertPoint(&first.front());
  auto *number = cast<Instruction>(builder.CreateAdd(builder.CreateLoad(type, shared), &atomic));
  atomic.replaceUsesWithIf(number, [&](Use &use) { return use.getUser() != number; });
  atomic.setOperand(0, shared);
  PHINode *takes = meetBefore(first, *tail, analyses.getResult<DominatorTreeAnalysis>(kernel));
  builder.SetInsertPoint(takes->getNextNode());
  Value *isWanted =
      builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_or_aligned_all, {builder.getInt32(0), takes});
  createIf(builder, builder.CreateAnd(isWanted, isFirst()), [&] {
    builder.CreateStore(builder.CreateAtomicRMW(AtomicRMWInst::Add, counter, builder.CreateLoad(type, shared),
                                                MaybeAlign(), atomic.getOrdering()),
                        shared);
  });
  createBarrier(builder);

  builder.SetInsertPoint(&*kernel.front().getFirstNonPHIOrDbgOrAlloca());
  createIf(builder, isFirst(), [&] { builder.CreateStore(Constant::getNullValue(type), shared); });
  createBarrier(builder);
  return true;
}

} // namespace

ir::Refusal takeRanges(Function &kernel, StringRef, FunctionAnalysisManager &analyses) {
  normalizeAtomics(kernel);
  analysis::invalidate(kernel, analyses);
  SmallVector<AtomicRMWInst *> atomics;
  for (const analysis::MemoryAccess &access :
       analysis::get<analysis::KernelMemory>(kernel, analyses).accesses)
    if (takesNumber(access) && atomics.size() < maxCounters)
      atomics.push_back(cast<AtomicRMWInst>(access.instruction));
  if (atomics.empty())
    return protocol::Remark{"it takes no number from a counter", "", "leave it out"};
  if (const analysis::Obstacle obstacle = againstNewBarriers(kernel, analyses))
    return obstacle;
  if (freeSharedBytes(kernel) < 16 * atomics.size())
    return protocol::Remark{"it has no shared memory left", "", "use less of it"};
  ir::attachTransformedLine(*kernel.getParent(), ir::lineOf(*atomics.front()));
  // Any thread may be the one that goes to the counter.
  IRBuilder<> builder(&*kernel.front().getFirstNonPHIOrDbgOrAlloca());
  for (AtomicRMWInst *atomic : atomics)
    atomic->setOperand(0, recompute(builder, atomic->getPointerOperand()));
  if (count_if(atomics, [&](AtomicRMWInst *atomic) { return takeRange(*atomic, analyses); }) == 0)
    return ir::refuse(*atomics.front(), "the threads of a block cannot meet where they take their numbers",
                      "take the number outside loops");
  return {};
}

} // namespace hone::transforms
