#include "compiler/transforms/block_loop.h"

#include "compiler/ir/entry_block.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/outer_loop.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/transforms/block_code.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::transforms {

BlockLoop loopOverBlocks(Function &kernel, bool usesSharedMemory) {
  using protocol::Formula;
  Module &module = *kernel.getParent();
  const protocol::TypicalLaunch launch = ir::attachedLaunch(module);
  protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  const auto reads = to_vector(make_filter_range(make_pointer_range(instructions(kernel)), [](Value *value) {
    const auto read = ir::shapeReadOf(value);
    return read && read->place.source == protocol::Place::Source::Grid;
  }));
  const auto returns =
      to_vector(make_filter_range(make_pointer_range(instructions(kernel)), IsaPred<ReturnInst>));
  BasicBlock *body = &kernel.front();
  BasicBlock *entry = BasicBlock::Create(kernel.getContext(), "", &kernel, body);
  ir::moveAllocas(*body, *entry);
  IRBuilder<> builder(ReturnInst::Create(kernel.getContext(), entry));
  Instruction *end = &*builder.GetInsertPoint();

  std::array<Value *, 3> sizes{};
  for (const auto [formula, size] : zip_equal(shape.grid, sizes))
    if (&size != sizes.data() && launch.evaluate(formula) == 1) {
      ir::addPrecondition(module, {isEqual(formula, 1), "it was made for a grid with fewer axes"});
      size = builder.getInt32(1);
    } else {
      size = createArgument(builder, formula, builder.getInt32Ty());
    }
  ir::addPrecondition(module, {isAtMost(shape.blocks(), INT32_MAX), "the grid has too many blocks"});
  Instruction *start = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  Instruction *latch = createFor(
      builder, start, builder.CreateMul(builder.CreateMul(sizes[0], sizes[1]), sizes[2]),
      builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}), [&](Value *block) {
        const bool isFlat = sizes[1] == builder.getInt32(1) && sizes[2] == builder.getInt32(1);
        Value *row = isFlat ? builder.getInt32(0) : builder.CreateUDiv(block, sizes[0]);
        const std::array indices = {isFlat ? block : builder.CreateURem(block, sizes[0]),
                                    builder.CreateURem(row, sizes[1]), builder.CreateUDiv(row, sizes[1])};
        for (Instruction *read : reads) {
          const auto [place, isIndex] = *ir::shapeReadOf(read);
          read->replaceAllUsesWith((isIndex ? indices : sizes)[place.index]);
        }
        BasicBlock *before = builder.GetInsertBlock();
        BasicBlock *after = before->splitBasicBlock(builder.GetInsertPoint());
        before->getTerminator()->setSuccessor(0, body);
        for (Instruction *done : returns)
          ReplaceInstWithInst(done, BranchInst::Create(after));
        builder.SetInsertPoint(&after->front());
        // The next block's threads find the shared memory free, and their warp's lanes in step.
        usesSharedMemory ? createBarrier(builder) : createWarpSync(builder, builder.getInt32(UINT32_MAX));
      });
  latch->setMetadata(LLVMContext::MD_loop, ir::createOuterLoopId(kernel.getContext()));

  const Formula blocks = shape.blocks();
  shape.grid = {minimum(Formula(Formula::Kind::ResidentBlocks), blocks), 1, 1};
  ir::setLaunchShape(kernel, shape);
  ir::attachCount(*latch, ir::blocksInTurnName, launch.evaluate(blocks).value_or(1));

  return {start, end};
}

} // namespace hone::transforms
