// Before:  for (k = start[i]; k < start[i + 1]; ++k) ...      each warp waits for its longest row
// After:   i = sortBlockBy(start[i + 1] - start[i], i);
//          for (k = start[i]; k < start[i + 1]; ++k) ...      a warp has rows of about one length
//
// Threads that touch nothing that another writes may run on any lane. So each first runs its own code,
// without effects, as far as the place where the data parts the lanes. The block sorts its threads by the way
// that they take there, and each lane then does the whole work of the thread that it has got.

#include "compiler/analysis/independence.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/schedule/schedule.h"
#include "compiler/transforms/block_code.h"
#include "compiler/transforms/partings.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using schedule::warpSize;

static_assert(Parting::ways == warpSize, "each lane sums one count");

/// A function with the kernel's parameters that returns the thread's way, or 0 if it does not get there.
Function &createProbe(Function &kernel, const Parting &parting, Value *way) {
  IRBuilder<> builder(kernel.getContext());
  Function &probe =
      *Function::Create(FunctionType::get(builder.getInt32Ty(), kernel.getFunctionType()->params(), false),
                        GlobalValue::InternalLinkage, "", kernel.getParent());
  ValueToValueMapTy copies;
  for (auto [parameter, copy] : zip_equal(kernel.args(), probe.args()))
    copies[&parameter] = &copy;
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock &block : kernel)
    copies[&block] = blocks.emplace_back(CloneBasicBlock(&block, copies, "", &probe));
  remapInstructionsInBlocks(blocks, copies);

  for (BasicBlock &original : kernel) {
    auto *block = cast<BasicBlock>(copies[&original]);
    const bool isThere = &original == parting.block;
    if (!isThere && parting.before.contains(&original))
      continue;
    Value *result = isThere ? static_cast<Value *>(copies[way]) : builder.getInt32(0);
    changeToUnreachable(isThere ? block->getTerminator() : &*block->getFirstNonPHIIt());
    ReplaceInstWithInst(block->getTerminator(), ReturnInst::Create(kernel.getContext(), result));
  }
  for (const Instruction *write : parting.writes)
    cast<Instruction>(copies[write])->eraseFromParent();
  removeUnreachableBlocks(probe);
  return probe;
}

/// A counting sort of the block's threads. Returns the one that comes to stand at this thread's position.
Value *createSort(IRBuilderBase &builder, Value *way, unsigned threads) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *word = builder.getInt32Ty(), *half = builder.getInt16Ty();
  Value *counts = createSharedArray(module, uint64_t{4} * Parting::ways);
  Value *order = createSharedArray(module, uint64_t{2} * threads);
  Value *position = ir::createFlatBlock(builder).first, *all = builder.getInt32(UINT32_MAX);
  Value *lane = builder.CreateURem(position, builder.getInt32(warpSize));
  Value *ownCount = builder.CreateGEP(word, counts, lane);
  createIf(builder, builder.CreateICmpEQ(position, lane),
           [&] { builder.CreateStore(builder.getInt32(0), ownCount); });
  createBarrier(builder);
  Value *rank = builder.CreateAtomicRMW(AtomicRMWInst::Add, builder.CreateGEP(word, counts, way),
                                        builder.getInt32(1), MaybeAlign(), AtomicOrdering::Monotonic);
  createBarrier(builder);

  Value *count = builder.CreateLoad(word, ownCount), *end = count;
  for (unsigned distance = 1; distance < warpSize; distance *= 2) {
    Value *below = builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_up_i32,
                                           {all, end, builder.getInt32(distance), builder.getInt32(0)});
    end = builder.CreateSelect(builder.CreateICmpUGE(lane, builder.getInt32(distance)),
                               builder.CreateAdd(end, below), end);
  }
  Value *start =
      builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                              {all, builder.CreateSub(end, count), way, builder.getInt32(warpSize - 1)});
  builder.CreateStore(builder.CreateTrunc(position, half),
                      builder.CreateGEP(half, order, builder.CreateAdd(start, rank)));
  createBarrier(builder);
  LoadInst *thread = builder.CreateLoad(half, builder.CreateGEP(half, order, position));
  thread->setMetadata(LLVMContext::MD_range,
                      MDBuilder(builder.getContext()).createRange(APInt(16, 0), APInt(16, threads)));
  return builder.CreateZExt(thread, word);
}

} // namespace

ir::Refusal regroupThreads(Function &kernel, StringRef, FunctionAnalysisManager &analyses) {
  const Parting parting = findParting(kernel, analyses);
  if (parting.refusal)
    return parting.refusal;
  if (const auto tie = analysis::get<analysis::ThreadRelations>(kernel, analyses).againstChangingLanes())
    return tie;
  if (const ir::Refusal conflict = analysis::requireNoConflicts(kernel, analyses))
    return conflict;
  const std::array<unsigned, 3> block = fixBlock(kernel);
  const unsigned threads = product_of(block);
  if (threads % warpSize != 0 || threads == warpSize)
    return protocol::Remark{"its blocks are not two or more whole warps", "", "launch larger blocks"};
  if (freeSharedBytes(kernel) < 4 * Parting::ways + 2 * threads)
    return protocol::Remark{"it has no shared memory left", "", "use less of it"};
  ir::attachTransformedLine(*kernel.getParent(), ir::lineOf(*parting.culprit));

  Function &probe = createProbe(kernel, parting, parting.createWay(analyses));
  SmallVector<std::pair<Instruction *, unsigned>> indices;
  for (Instruction &instruction : instructions(kernel))
    if (const auto read = ir::shapeReadOf(&instruction);
        read && read->isIndex && read->place.source == protocol::Place::Source::Block)
      indices.emplace_back(&instruction, read->place.index);
  IRBuilder<> builder(&*kernel.front().getFirstNonPHIOrDbgOrAlloca());
  CallInst *way = builder.CreateCall(&probe, to_vector_of<Value *>(make_pointer_range(kernel.args())));
  Value *thread = createSort(builder, way, threads);
  std::array<Value *, 3> logical{};
  for (const auto [index, size] : zip_equal(logical, block)) {
    index = builder.CreateURem(thread, builder.getInt32(size));
    thread = builder.CreateUDiv(thread, builder.getInt32(size));
  }
  for (const auto &[read, axis] : indices)
    read->replaceAllUsesWith(logical[axis]);
  InlineFunctionInfo inlined;
  InlineFunction(*way, inlined);
  probe.eraseFromParent();
  return {};
}

} // namespace hone::transforms
