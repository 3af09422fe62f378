// Before:  %ok = @hone.tables.match != null
// After:   same = true
//          for (k = the thread's number in its block; k < count; k += the block's size)
//            same &= load(table + checks[k].offset) == checks[k].value
//          %ok = __syncthreads_and(same)
// and the first thread of the grid raises the host's flag when the generic body is taken.
//
// The block shares the work, so with small tables most warps only pass the barrier. All its threads take the
// same body, even if the table is being changed, and so meet at the same barriers. Exactly the bytes that
// were folded are read; the runtime has checked that they are allocated.

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/entry_block.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/table_facts.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Endian.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>

using namespace llvm;

namespace hone::tables {
namespace {

/// As the device reads it, in one load.
struct Check {
  int64_t offset;
  uint32_t value;
  uint32_t isWord;
};

struct Checks {
  std::vector<Check> list;
  /// Each source, with the end of its checks in the list.
  std::map<protocol::TableSource, size_t> ends;
};

Checks planChecks(const protocol::TableBytes &pieces) {
  Checks checks;
  for (const protocol::TablePiece &piece : pieces) {
    for (int64_t at = piece.offset; at < piece.end();) {
      const char *bytes = piece.bytes.data() + (at - piece.offset);
      const bool isWord =
          (piece.phase + at) % protocol::tableWordSize == 0 && at + protocol::tableWordSize <= piece.end();
      checks.list.push_back(
          {at, isWord ? support::endian::read32le(bytes) : static_cast<uint8_t>(*bytes), isWord});
      at += isWord ? protocol::tableWordSize : 1;
    }
    checks.ends[piece.source] = checks.list.size();
  }
  return checks;
}

Value *createOrigin(IRBuilder<> &builder, const protocol::TableSource &source) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Value *origin = ConstantPointerNull::get(builder.getPtrTy(ir::globalSpace));
  if (source.kind == protocol::TableSource::Kind::Argument)
    origin = ir::createPointerAt(builder, source.place);
  else if (source.kind == protocol::TableSource::Kind::Variable)
    origin = ir::passedVariable(module, ir::attachedVariables(module)[source.variable]);
  // As a number it says nothing about which object is read.
  return builder.CreatePtrToInt(origin, builder.getInt64Ty());
}

/// Whether the table has the value that check number `index` expects.
Value *createCheck(IRBuilder<> &builder, const Checks &checks, Value *index) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Constant *contents = ConstantDataArray::get(
      module.getContext(),
      ArrayRef(reinterpret_cast<const uint32_t *>(checks.list.data()), checks.list.size() * 4));
  auto *list = new GlobalVariable(module, contents->getType(), true, GlobalValue::InternalLinkage, contents,
                                  "hone_checks$", nullptr, GlobalValue::NotThreadLocal, ir::globalSpace);
  list->setAlignment(Align(sizeof(Check)));
  Type *checkType = FixedVectorType::get(builder.getInt32Ty(), 4);
  LoadInst *check = builder.CreateAlignedLoad(
      checkType, builder.CreateGEP(checkType, list, builder.CreateZExt(index, builder.getInt64Ty())),
      list->getAlign());
  check->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  const auto field = [&](uint64_t position) { return builder.CreateExtractElement(check, position); };

  Value *origin = nullptr;
  for (const auto &[source, end] : reverse(checks.ends)) {
    Value *own = createOrigin(builder, source);
    origin =
        origin ? builder.CreateSelect(builder.CreateICmpULT(index, builder.getInt32(end)), own, origin) : own;
  }
  Value *offset = builder.CreateOr(builder.CreateZExt(field(0), builder.getInt64Ty()),
                                   builder.CreateShl(builder.CreateZExt(field(1), builder.getInt64Ty()), 32));
  Value *address =
      builder.CreateIntToPtr(builder.CreateAdd(origin, offset), builder.getPtrTy(ir::globalSpace));
  const auto read = [&](bool word) {
    return builder.CreateZExt(builder.CreateLoad(word ? builder.getInt32Ty() : builder.getInt8Ty(), address),
                              builder.getInt32Ty());
  };
  const bool firstIsWord = checks.list.front().isWord;
  if (all_of(checks.list, [&](const Check &other) { return other.isWord == firstIsWord; }))
    return builder.CreateICmpEQ(read(firstIsWord), field(2));

  Instruction *join = &*builder.GetInsertPoint();
  Instruction *arms[2];
  SplitBlockAndInsertIfThenElse(builder.CreateIsNotNull(field(3)), join, &arms[1], &arms[0]);
  builder.SetInsertPoint(join);
  PHINode *found = builder.CreatePHI(builder.getInt32Ty(), 2);
  for (const bool word : {false, true}) {
    builder.SetInsertPoint(arms[word]);
    found->addIncoming(read(word), arms[word]->getParent());
  }
  builder.SetInsertPoint(join);
  return builder.CreateICmpEQ(found, field(2));
}

void raiseFlagUnless(IRBuilder<> &builder, Value *matches, Value *thread) {
  using namespace Intrinsic;
  builder.SetInsertPoint(SplitBlockAndInsertIfElse(
      matches, builder.GetInsertPoint(), false, MDBuilder(builder.getContext()).createLikelyBranchWeights()));
  Value *position = thread;
  for (const ID index : {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z})
    position = builder.CreateOr(position, builder.CreateIntrinsic(index, {}));
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNull(position), builder.GetInsertPoint(), false));
  builder.CreateAlignedStore(
      builder.getInt8(1),
      ir::addExtraArgument(*builder.GetInsertBlock()->getModule(), {protocol::ExtraArgument::Kind::MissFlag}),
      Align(1),
      /*isVolatile=*/true);
}

/// Returns whether the tables match, as it is known before `start`.
Value *createGuard(Instruction &start, const Checks &checks) {
  IRBuilder<> builder(&start);
  const auto [thread, threads] = ir::createFlatBlock(builder);
  Value *count = builder.getInt32(checks.list.size());
  BasicBlock *before = start.getParent();
  Instruction *loopEnd = SplitBlockAndInsertIfThen(builder.CreateICmpULT(thread, count), &start, false);
  BasicBlock *loop = loopEnd->getParent();

  builder.SetInsertPoint(loopEnd);
  PHINode *index = builder.CreatePHI(builder.getInt32Ty(), 2);
  PHINode *sameSoFar = builder.CreatePHI(builder.getInt1Ty(), 2);
  Value *same = builder.CreateAnd(sameSoFar, createCheck(builder, checks, index));
  Value *next = builder.CreateNUWAdd(index, threads);
  BasicBlock *latch = loopEnd->getParent();
  // In this form it folds where the block is known to be large enough.
  Value *goesOn =
      builder.CreateAnd(builder.CreateICmpULT(threads, count), builder.CreateICmpULT(next, count));
  builder.CreateCondBr(goesOn, loop, start.getParent());
  loopEnd->eraseFromParent();
  index->addIncoming(thread, before);
  index->addIncoming(next, latch);
  sameSoFar->addIncoming(builder.getTrue(), before);
  sameSoFar->addIncoming(same, latch);

  builder.SetInsertPoint(&start);
  PHINode *verdict = builder.CreatePHI(builder.getInt1Ty(), 2);
  verdict->addIncoming(builder.getTrue(), before);
  verdict->addIncoming(same, latch);
  Value *matches = builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_and_aligned_all,
                                           {builder.getInt32(0), verdict});
  raiseFlagUnless(builder, matches, thread);
  return matches;
}

} // namespace

bool guardTables(Function &function, FunctionAnalysisManager &) {
  Module &module = *function.getParent();
  GlobalVariable *match = module.getNamedGlobal(ir::tablesMatchName);
  if (!match || !ir::isKernel(function))
    return false;
  convertUsersOfConstantsToInstructions(match);
  match->removeDeadConstantUsers();
  BasicBlock &body = function.getEntryBlock();
  BasicBlock *entry = BasicBlock::Create(function.getContext(), "", &function, &body);
  ir::moveAllocas(body, *entry);
  Instruction *start = BranchInst::Create(&body, entry);
  Value *matches = createGuard(*start, planChecks(ir::attachedTables(module, ir::foldedName)));
  IRBuilder<> builder(start);
  match->replaceAllUsesWith(
      builder.CreateIntToPtr(builder.CreateZExt(matches, builder.getInt64Ty()), match->getType()));
  match->eraseFromParent();
  return true;
}

} // namespace hone::tables
