#include "compiler/transforms/thread_list.h"

#include "compiler/ir/entry_block.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/outer_loop.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::transforms {
namespace {

constexpr unsigned wordBits = 32;
/// The runtime needs room for every thread of the grid.
constexpr unsigned maxBits = 8 * wordBits;
constexpr Align wordAlign = Align::Constant<wordBits / 8>();

/// A position in the list, and the next one of a thread that walks it, must not wrap in 32 bits.
constexpr uint64_t maxThreads = uint64_t{1} << 30;

} // namespace

ThreadList::ThreadList(ArrayRef<Instruction *> values) {
  for (const Instruction *value : values) {
    Type *type = value->getType();
    unsigned bits = type->isAggregateType() || (type->isVectorTy() && type->isPtrOrPtrVectorTy())
                        ? maxBits + 1
                        : value->getDataLayout().getTypeSizeInBits(type);
    if (type->isIntegerTy())
      bits = std::max(1U, computeConstantRange(value, false).getActiveBits());
    // A value that lies across two words costs instructions on both sides.
    if (bits_ % wordBits + bits > wordBits)
      bits_ = alignTo(bits_, wordBits);
    fields_.push_back({type, bits_, bits});
    bits_ += bits;
  }
  bits_ = alignTo(std::max(bits_, 1U), wordBits);
}

bool ThreadList::fits() const { return bits_ <= maxBits; }

void ThreadList::addToPlan(Function &first, Function &second) {
  using Kind = protocol::ExtraArgument::Kind;
  Module &module = *first.getParent();
  protocol::LaunchShape shape = ir::launchShapeOf(first);
  const protocol::Formula threads = shape.blocks() * shape.blockThreads();
  ir::addPrecondition(module, {isAtMost(threads, maxThreads), "the grid has too many threads for a list"});
  count_ = ir::addExtraArgument(module, {Kind::Counter});
  nextCount_ = ir::addExtraArgument(module, {Kind::NextCounter});
  records_ = ir::addExtraArgument(module, {Kind::Scratch, threads * recordBytes()});
  shape.grid = {minimum(protocol::Formula(protocol::Formula::Kind::ResidentBlocks), shape.blocks()), 1, 1};
  ir::setLaunchShape(second, shape);
}

Value *ThreadList::createPlace(IRBuilderBase &builder, Value *position) const {
  return builder.CreatePtrAdd(records_,
                              builder.CreateNUWMul(builder.CreateZExt(position, builder.getInt64Ty()),
                                                   builder.getInt64(recordBytes())));
}

void ThreadList::createAppend(IRBuilderBase &builder, ArrayRef<Value *> values) const {
  IntegerType *recordType = builder.getIntNTy(bits_);
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  Value *record = ConstantInt::get(recordType, 0);
  for (const auto [field, value] : zip_equal(fields_, values)) {
    Value *number =
        builder.CreateBitOrPointerCast(value, builder.getIntNTy(layout.getTypeSizeInBits(field.type)));
    number = builder.CreateFreeze(builder.CreateTrunc(number, builder.getIntNTy(field.bits)));
    record =
        builder.CreateOr(builder.CreateShl(builder.CreateZExt(number, recordType), field.offset), record);
  }
  // ptxas makes it one addition for the warp, whose threads get neighbouring records.
  Value *position = builder.CreateAtomicRMW(AtomicRMWInst::Add, count_, builder.getInt32(1), wordAlign,
                                            AtomicOrdering::Monotonic);
  builder.CreateAlignedStore(record, createPlace(builder, position), wordAlign);
}

SmallVector<Value *> ThreadList::createWalk(Function &kernel) const {
  LLVMContext &context = kernel.getContext();
  BasicBlock *body = &kernel.getEntryBlock();
  BasicBlock *latch = BasicBlock::Create(context, "", &kernel);
  for (BasicBlock &block : kernel)
    if (auto *end = dyn_cast_or_null<ReturnInst>(block.getTerminator())) {
      BranchInst::Create(latch, &block);
      end->eraseFromParent();
    }
  const auto createBlock = [&] { return BasicBlock::Create(context, "", &kernel, body); };
  BasicBlock *entry = createBlock(), *reset = createBlock(), *start = createBlock(), *fetch = createBlock();
  BasicBlock *done = BasicBlock::Create(context, "", &kernel);
  ir::moveAllocas(*body, *entry);

  IRBuilder<> builder(entry);
  const auto [thread, threads] = ir::createFlatBlock(builder);
  Value *first = builder.CreateNUWAdd(
      builder.CreateNUWMul(builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}), threads),
      thread);
  Value *stride =
      builder.CreateNUWMul(builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}), threads);
  Value *count = builder.CreateAlignedLoad(builder.getInt32Ty(), count_, wordAlign);
  builder.CreateCondBr(builder.CreateIsNull(first), reset, start);
  // Launches take turns with two counts, which saves each a memset.
  builder.SetInsertPoint(reset);
  builder.CreateAlignedStore(builder.getInt32(0), nextCount_, wordAlign);
  builder.CreateBr(start);
  builder.SetInsertPoint(start);
  builder.CreateCondBr(builder.CreateICmpULT(first, count), fetch, done);

  builder.SetInsertPoint(fetch);
  PHINode *position = builder.CreatePHI(builder.getInt32Ty(), 2);
  Value *record =
      builder.CreateAlignedLoad(builder.getIntNTy(bits_), createPlace(builder, position), wordAlign);
  SmallVector<Value *> values;
  for (const Field &field : fields_) {
    Value *number =
        builder.CreateTrunc(builder.CreateLShr(record, field.offset), builder.getIntNTy(field.bits));
    number =
        builder.CreateZExt(number, builder.getIntNTy(kernel.getDataLayout().getTypeSizeInBits(field.type)));
    values.push_back(builder.CreateBitOrPointerCast(number, field.type));
  }
  builder.CreateBr(body);

  builder.SetInsertPoint(latch);
  Value *next = builder.CreateNUWAdd(position, stride);
  position->addIncoming(first, start);
  position->addIncoming(next, latch);
  // What is hoisted out of so long a body holds registers throughout it, and a thread has few records.
  MDNode *loop = ir::createOuterLoopId(context);
  builder.CreateCondBr(builder.CreateICmpULT(next, count), fetch, done)
      ->setMetadata(LLVMContext::MD_loop, loop);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  return values;
}

} // namespace hone::transforms
