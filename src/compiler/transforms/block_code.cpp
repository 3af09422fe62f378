#include "compiler/transforms/block_code.h"

#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/schedule/shapes.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <fmt/format.h>

using namespace llvm;

namespace hone::transforms {

uint64_t freeSharedBytes(Function &kernel) {
  if (analysis::findRegisterRead(kernel, "[a-z]+.smem.(size|offset)"))
    return 0;
  Module &module = *kernel.getParent();
  uint64_t used = ir::attachedLaunch(module).evaluate(ir::launchShapeOf(kernel).sharedBytes).value_or(0);
  for (const GlobalVariable *variable : schedule::sharedVariablesOf(module))
    used += alignTo(module.getDataLayout().getTypeAllocSize(variable->getValueType()), 16);
  return schedule::maxSharedBytes - std::min(used, schedule::maxSharedBytes);
}

GlobalVariable *createSharedArray(Module &module, uint64_t bytes) {
  Type *type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto *array = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                                   "hone_shared", nullptr, GlobalValue::NotThreadLocal, ir::sharedSpace);
  array->setAlignment(Align(16));
  return array;
}

AllocaInst *createSlot(Function &function, Type *type) {
  return IRBuilder<>(&function.front().front()).CreateAlloca(type);
}

CallInst *readIndex(IRBuilderBase &builder, const protocol::Place &place, uint64_t count) {
  CallInst *read = builder.CreateIntrinsic(ir::shapeRegister({place, /*isIndex=*/true}), {});
  read->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, std::min<uint64_t>(count, INT32_MAX))));
  return read;
}

void createBarrier(IRBuilderBase &builder) {
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
}

void createWarpSync(IRBuilderBase &builder, Value *mask) {
  builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {mask});
}

void createIf(IRBuilderBase &builder, Value *condition, function_ref<void()> body) {
  Instruction *next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, next, false));
  body();
  builder.SetInsertPoint(next);
}

Instruction *createFor(IRBuilderBase &builder, Value *first, Value *end, Value *step,
                       function_ref<void(Value *)> body) {
  Instruction *latch = nullptr;
  createIf(builder, builder.CreateICmpULT(first, end), [&] {
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *header = before->splitBasicBlock(builder.GetInsertPoint());
    BasicBlock *after = header->splitBasicBlock(header->begin());
    builder.SetInsertPoint(header->getTerminator());
    PHINode *index = builder.CreatePHI(first->getType(), 2);
    body(index);
    Value *next = builder.CreateNUWAdd(index, step);
    index->addIncoming(first, before);
    index->addIncoming(next, builder.GetInsertBlock());
    latch = BranchInst::Create(header, after, builder.CreateICmpULT(next, end));
    ReplaceInstWithInst(builder.GetInsertBlock()->getTerminator(), latch);
  });
  return latch;
}

Value *recompute(IRBuilderBase &builder, Value *value) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return value;
  Instruction *copy = instruction->clone();
  copy->dropPoisonGeneratingFlags();
  for (Use &operand : copy->operands())
    operand.set(recompute(builder, operand));
  return builder.Insert(copy);
}

Value *createDistance(IRBuilderBase &builder, Value *from, Value *to) {
  Value *start =
      builder.CreatePtrToInt(builder.CreateAddrSpaceCast(from, to->getType()), builder.getInt64Ty());
  return builder.CreateSub(builder.CreatePtrToInt(to, builder.getInt64Ty()), start);
}

Value *createArgument(IRBuilderBase &builder, const protocol::Formula &formula, Type *type) {
  return builder.CreatePtrToInt(
      ir::addExtraArgument(*builder.GetInsertBlock()->getModule(), {.formula = formula}), type);
}

std::array<unsigned, 3> typicalBlock(const Function &kernel) {
  std::array<unsigned, 3> sizes{};
  transform(ir::launchShapeOf(kernel).block, sizes.begin(), [&](const protocol::Formula &formula) {
    return ir::attachedLaunch(*kernel.getParent()).evaluate(formula).value_or(1);
  });
  return sizes;
}

std::array<unsigned, 3> fixBlock(Function &kernel) {
  const protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  const std::array<unsigned, 3> sizes = typicalBlock(kernel);
  for (const auto [axis, formula, size] : enumerate(shape.block, sizes))
    if (formula != protocol::Formula(size))
      ir::addPrecondition(
          *kernel.getParent(),
          {isEqual(formula, size), fmt::format("it was made for blockDim.{} = {}", "xyz"[axis], size)});
  return sizes;
}

} // namespace hone::transforms
