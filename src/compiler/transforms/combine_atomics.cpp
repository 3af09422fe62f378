// Before:  atomicAdd(&counts[bin], 1);  atomicMax(highest, x);
// After:   for (each block that this one works for) { atomicAdd(&shared[bin], 1);  own = max(own, x); }
//          __syncthreads();  atomicAdd(&counts[t], shared[t]);  ...
//
// Atomics on one address take turns at the L2. Where their results are unused, they are summed first: in a
// register across a loop, across the lanes of a warp, and in a block's copy of a cell or a small table.

#include "compiler/analysis/atomics.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/schedule/schedule.h"
#include "compiler/transforms/atomic_targets.h"
#include "compiler/transforms/block_code.h"
#include "compiler/transforms/block_loop.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using schedule::warpSize;

void createAtomic(IRBuilderBase &builder, const Reduction &reduction, Value *pointer, Value *value) {
  builder.CreateAtomicRMW(reduction.operation, pointer, value, MaybeAlign(), AtomicOrdering::Monotonic);
}

void accumulate(IRBuilderBase &builder, const Reduction &reduction, AllocaInst *slot, Value *value) {
  builder.CreateStore(reduction.combine(builder, builder.CreateLoad(reduction.type, slot), value), slot);
}

/// An atomic that would change nothing is left out, so no byte is touched that the program has not touched.
void ifAny(IRBuilderBase &builder, const Reduction &reduction, Value *value, function_ref<void()> body) {
  Type *bits = builder.getIntNTy(reduction.type->getPrimitiveSizeInBits());
  createIf(builder,
           builder.CreateICmpNE(builder.CreateBitCast(value, bits),
                                builder.CreateBitCast(reduction.identity(), bits)),
           body);
}

/// Joins the atomics on one address that follow each other, as in an unrolled loop.
bool joinInBlock(BasicBlock &block) {
  bool changed = false;
  SmallVector<AtomicRMWInst *> open;
  for (Instruction &instruction : block) {
    auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
    const std::optional<Reduction> reduction =
        atomic && isPlainAtomic(*atomic) ? Reduction::of(*atomic) : std::nullopt;
    if (instruction.mayReadOrWriteMemory() && !instruction.hasMetadata(LLVMContext::MD_invariant_load))
      erase_if(open, [&](const AtomicRMWInst *earlier) {
        return !reduction || !analysis::commute(*earlier, instruction);
      });
    if (!reduction)
      continue;
    auto *same = find_if(open, [&](AtomicRMWInst *earlier) {
      return earlier->getPointerOperand() == atomic->getPointerOperand();
    });
    if (same == open.end()) {
      open.push_back(atomic);
      continue;
    }
    IRBuilder<> builder(atomic);
    atomic->setOperand(1, reduction->combine(builder, (*same)->getValOperand(), atomic->getValOperand()));
    std::exchange(*same, atomic)->eraseFromParent();
    changed = true;
  }
  return changed;
}

/// The places around a loop, which stay what they are when blocks are split.
struct LoopEnds {
  Instruction *before = nullptr, *after = nullptr;
};

void takeOutOfLoop(const AtomicTarget &target, const LoopEnds &ends) {
  AtomicRMWInst &atomic = *target.atomic;
  AllocaInst *slot = createSlot(*atomic.getFunction(), atomic.getType());
  IRBuilder<> builder(ends.before);
  builder.CreateStore(target.reduction.identity(), slot);
  builder.SetInsertPoint(&atomic);
  accumulate(builder, target.reduction, slot, atomic.getValOperand());
  builder.SetInsertPoint(ends.after);
  atomic.setOperand(1, builder.CreateLoad(atomic.getType(), slot));
  ifAny(builder, target.reduction, atomic.getValOperand(),
        [&] { atomic.moveBefore(builder.GetInsertPoint()); });
}

/// Where a whole warp comes with one address, its first lane acts for all.
void combineLanes(const AtomicTarget &target) {
  AtomicRMWInst &atomic = *target.atomic;
  IRBuilder<> builder(&atomic);
  AllocaInst *value = createSlot(*atomic.getFunction(), atomic.getType());
  AllocaInst *acts = createSlot(*atomic.getFunction(), builder.getInt1Ty());
  builder.CreateStore(atomic.getValOperand(), value);
  builder.CreateStore(builder.getTrue(), acts);
  Value *all = builder.getInt32(UINT32_MAX);
  Value *isWhole = builder.CreateICmpEQ(builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {}), all);
  createIf(builder, isWhole, [&] {
    Value *address = builder.CreatePtrToInt(atomic.getPointerOperand(), builder.getInt64Ty());
    Value *agrees = builder.CreateICmpEQ(
        address, createShuffle(builder, Intrinsic::nvvm_shfl_sync_idx_i32, all, address, 0));
    createIf(builder, builder.CreateIntrinsic(Intrinsic::nvvm_vote_all_sync, {all, agrees}), [&] {
      // What the other lanes have done to the address comes first.
      createWarpSync(builder, all);
      builder.CreateStore(target.reduction.combineLanes(builder, atomic.getValOperand(), warpSize, all),
                          value);
      builder.CreateStore(
          builder.CreateIsNull(builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {})), acts);
    });
  });
  atomic.setOperand(1, builder.CreateLoad(atomic.getType(), value));
  Value *doesAct = builder.CreateLoad(builder.getInt1Ty(), acts);
  builder.SetInsertPoint(atomic.getNextNode());
  createIf(builder, doesAct, [&] { atomic.moveBefore(builder.GetInsertPoint()); });
  createIf(builder, isWhole, [&] { createWarpSync(builder, all); });
}

/// A block's copy in shared memory.
class Copy {
public:
  Copy(const PrivateCopy &copy, IRBuilderBase &builder)
      : reduction_(copy.reduction), wrapping_(copy.wrapping) {
    Function &kernel = *builder.GetInsertBlock()->getParent();
    size_ = kernel.getDataLayout().getTypeStoreSize(reduction_.type);
    shared_ = createSharedArray(*kernel.getParent(), copy.elements * size_);
    original_ = builder.CreatePtrAdd(recompute(builder, copy.base), builder.getInt64(copy.offset));
    elements_ = builder.getInt32(copy.elements);
    if (copy.limit)
      elements_ = createArgument(builder, minimum((*copy.limit - copy.offset) / size_, copy.elements),
                                 builder.getInt32Ty());
    if (wrapping_)
      wrapping_->limit = recompute(builder, wrapping_->limit);
    if (copy.isCell)
      builder.CreateStore(reduction_.identity(), cell_ = createSlot(kernel, reduction_.type));
    forEachElement(builder, [&](Value *index) {
      builder.CreateStore(reduction_.identity(), at(builder, shared_, index));
    });
  }

  void redirect(AtomicRMWInst &atomic) const {
    IRBuilder<> builder(&atomic);
    if (cell_) {
      accumulate(builder, reduction_, cell_, wrapping_ ? builder.getInt64(1) : atomic.getValOperand());
      atomic.eraseFromParent();
      return;
    }
    Value *offset = createDistance(builder, original_, atomic.getPointerOperand());
    Value *bytes =
        builder.CreateNUWMul(builder.CreateZExt(elements_, builder.getInt64Ty()), builder.getInt64(size_));
    Instruction *inside = nullptr, *outside = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateICmpULT(offset, bytes), &atomic, &inside, &outside);
    builder.SetInsertPoint(inside);
    createAtomic(builder, reduction_,
                 builder.CreateInBoundsPtrAdd(shared_, builder.CreateTrunc(offset, builder.getInt32Ty())),
                 atomic.getValOperand());
    atomic.moveBefore(outside->getIterator());
  }

  /// Brings the threads' parts of a cell together.
  void gather(IRBuilderBase &builder, bool hasWholeWarps) const {
    if (!cell_)
      return;
    Value *value = builder.CreateLoad(reduction_.type, cell_);
    if (hasWholeWarps)
      value = builder.CreateSelect(
          builder.CreateIsNull(builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {})),
          reduction_.combineLanes(builder, value, warpSize, builder.getInt32(UINT32_MAX)),
          reduction_.identity());
    ifAny(builder, reduction_, value, [&] { createAtomic(builder, reduction_, shared_, value); });
  }

  void flush(IRBuilderBase &builder) const {
    if (wrapping_)
      return flushSteps(builder);
    forEachElement(builder, [&](Value *index) {
      Value *value = builder.CreateLoad(reduction_.type, at(builder, shared_, index));
      ifAny(builder, reduction_, value,
            [&] { createAtomic(builder, reduction_, at(builder, original_, index), value); });
    });
  }

private:
  /// The first step brings a counter below its limit, and from then on whole turns change nothing.
  void flushSteps(IRBuilderBase &builder) const {
    Value *steps = builder.CreateLoad(reduction_.type, shared_), *one = builder.getInt64(1);
    const auto wide = [&](Value *value) { return builder.CreateZExt(value, reduction_.type); };
    ifAny(builder, reduction_, steps, [&] {
      Value *left = builder.CreateAdd(
          builder.CreateURem(builder.CreateSub(steps, one), builder.CreateAdd(wide(wrapping_->limit), one)),
          one);
      const auto [thread, threads] = ir::createFlatBlock(builder);
      createFor(builder, wide(thread), left, wide(threads), [&](Value *) {
        builder.CreateAtomicRMW(wrapping_->operation, original_, wrapping_->limit, MaybeAlign(),
                                AtomicOrdering::Monotonic);
      });
    });
  }

  Value *at(IRBuilderBase &builder, Value *array, Value *index) const {
    return builder.CreateGEP(reduction_.type, array, index);
  }

  void forEachElement(IRBuilderBase &builder, function_ref<void(Value *)> body) const {
    const auto [thread, threads] = ir::createFlatBlock(builder);
    createFor(builder, thread, elements_, threads, body);
  }

  Reduction reduction_;
  std::optional<Wrapping> wrapping_;
  uint64_t size_;
  Value *shared_, *original_, *elements_;
  AllocaInst *cell_ = nullptr;
};

void keepCopies(Function &kernel, const AtomicTargets &found, bool usesSharedMemory) {
  const bool hasWholeWarps = product_of(fixBlock(kernel)) % warpSize == 0;
  const BlockLoop loop = loopOverBlocks(kernel, usesSharedMemory);
  IRBuilder<> builder(loop.start);
  std::vector<Copy> copies;
  for (const PrivateCopy &copy : found.copies)
    copies.emplace_back(copy, builder);
  createBarrier(builder);
  for (const AtomicTarget &target : found.targets)
    if (target.copy)
      copies[*target.copy].redirect(*target.atomic);
  builder.SetInsertPoint(loop.end);
  for (const Copy &copy : copies)
    copy.gather(builder, hasWholeWarps);
  createBarrier(builder);
  for (const Copy &copy : copies)
    copy.flush(builder);
}

} // namespace

ir::Refusal combineAtomics(Function &kernel, StringRef, FunctionAnalysisManager &analyses) {
  normalizeAtomics(kernel);
  const bool hasJoined = count_if(kernel, joinInBlock) > 0;
  analysis::invalidate(kernel, analyses);
  const AtomicTargets found = findAtomicTargets(kernel, analyses);
  if (found.refusal)
    return hasJoined ? ir::Refusal() : found.refusal;
  ir::attachTransformedLine(*kernel.getParent(), ir::lineOf(*found.targets.front().atomic));
  const bool usesSharedMemory = analysis::get<analysis::ThreadRelations>(kernel, analyses).sharedMemory;
  SmallVector<LoopEnds> ends;
  for (const AtomicTarget &target : found.targets) {
    LoopEnds &around = ends.emplace_back();
    if (target.loop)
      around = {target.loop->getLoopPreheader()->getTerminator(),
                IRBuilder<>(&*target.loop->getUniqueExitBlock()->getFirstInsertionPt())
                    .CreateIntrinsic(Intrinsic::donothing, {})};
  }
  for (const auto [target, around] : zip_equal(found.targets, ends)) {
    if (target.loop)
      takeOutOfLoop(target, around);
    if (target.mayCombineLanes)
      combineLanes(target);
  }
  if (!found.copies.empty())
    keepCopies(kernel, found, usesSharedMemory);
  return {};
}

} // namespace hone::transforms
