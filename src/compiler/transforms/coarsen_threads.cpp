// Before:  i = blockIdx.x * 256 + t;  for (k) sum += f(in[i], table[k]);  out[i] = sum;
// After:   i0 = 2 * blockIdx.x * 256 + t;  i1 = i0 + 256;                          on half of the grid
//          for (k) { x = table[k]; sum0 += f(in[i0], x); sum1 += f(in[i1], x); }   out[i0] = sum0; ...
//
// Blocks that do not synchronise may run in any order, so also in lock step: each instruction for the first,
// then for the second. What is the same for both is done once. A thread keeps its place in its block and its
// warp, and so its pattern of accesses.
//
// At a branch that depends on the block, such as a test of the bounds, the thread checks that all its blocks
// agree. If not, it starts again and does them one after the other. So no write may come before such a
// branch. Unless the threads are proved independent, a warp decides as one, so that its lanes stay in lock
// step.

#include "compiler/analysis/independence.h"
#include "compiler/ir/entry_block.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/remarks.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/transforms/outer_loop.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::transforms {
namespace {

constexpr size_t maxInstructions = 8192;

struct Coarsening {
  unsigned axis;
  /// How many blocks a thread works for.
  unsigned factor;
};

/// Those that are done for each block.
using Varying = SetVector<Instruction *>;

bool readsGrid(const Value *value, unsigned axis, bool index) {
  const auto shape = ir::shapeReadOf(value);
  return shape && shape->isIndex == index && shape->place.source == protocol::Place::Source::Grid &&
         shape->place.index == axis;
}

/// Whether the call can be made once for each block: it has no effects, or is a plain access to memory.
bool isUnderstood(CallBase &call) {
  if (const auto *code = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return call.doesNotAccessMemory() && !code->hasSideEffects() && ir::inlinePtxEffects(call).isPure();
  return ir::Sealed::match(&call) || isa<MemIntrinsic>(call) || isAssumeLikeIntrinsic(&call) ||
         (isa<IntrinsicInst>(call) && call.doesNotAccessMemory() && !call.mayHaveSideEffects());
}

ir::Refusal refuseLockStep(Function &kernel, FunctionAnalysisManager &analyses) {
  if (const auto obstacle = analysis::get<analysis::ThreadRelations>(kernel, analyses).againstLockStep())
    return obstacle;
  for (Instruction &instruction : instructions(kernel)) {
    if (auto *call = dyn_cast<CallBase>(&instruction); call && !isUnderstood(*call))
      return ir::refuse(instruction, "a call or inline PTX may have effects that Hone cannot see",
                        "let the function be inlined, or write it in C++");
    if (const auto *array = dyn_cast<AllocaInst>(&instruction); array && !array->isStaticAlloca())
      return ir::refuse(instruction, "it calls alloca", "use an array of a fixed size");
  }
  return {};
}

Varying findVarying(Function &kernel, unsigned axis) {
  Varying varying;
  for (Instruction &instruction : instructions(kernel))
    if (readsGrid(&instruction, axis, true) || isa<AllocaInst>(instruction) || instruction.isAtomic())
      varying.insert(&instruction);
  for (size_t next = 0; next < varying.size(); ++next)
    for (User *user : varying[next]->users())
      varying.insert(cast<Instruction>(user));
  return varying;
}

/// A new start has local arrays of its own, so writes to those leave no trace.
bool leavesTrace(const Instruction &instruction) {
  const auto *fill = dyn_cast<MemIntrinsic>(&instruction);
  const Value *target = fill ? fill->getDest() : getLoadStorePointerOperand(&instruction);
  return instruction.mayWriteToMemory() && !isAssumeLikeIntrinsic(&instruction) &&
         !(target && isa<AllocaInst>(getUnderlyingObjectAggressive(target)));
}

bool mayFollowWrite(Instruction *branch) {
  return any_of(inverse_depth_first(branch->getParent()),
                [](const BasicBlock *block) { return any_of(*block, leavesTrace); });
}

/// Whether all lanes that will write come to the branch, and do so once.
bool guardsAllWrites(Instruction &branch, FunctionAnalysisManager &analyses) {
  Function &kernel = *branch.getFunction();
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(kernel);
  return !analyses.getResult<CycleAnalysis>(kernel).getCycle(branch.getParent()) &&
         all_of(make_filter_range(instructions(kernel), leavesTrace), [&](const Instruction &write) {
           return dominators.dominates(branch.getParent(), write.getParent());
         });
}

/// Which of the launch's blocks is the thread's `member`th.
Value *createBlockIndex(CallInst &read, unsigned factor, Value *member) {
  IRBuilder<> builder(&read);
  auto *own = cast<CallInst>(builder.Insert(read.clone()));
  if (const auto range = read.getRange()) {
    own->removeRetAttr(Attribute::Range);
    const APInt last = range->getUnsignedMax().udiv(factor);
    own->addRangeRetAttr(ConstantRange(APInt::getZero(32), last + 1));
  }
  return builder.CreateAdd(builder.CreateMul(own, builder.getInt32(factor), "", true, true), member, "", true,
                           true);
}

void widenGrid(Function &kernel, const Coarsening &coarsening) {
  for (Instruction &read : make_early_inc_range(instructions(kernel)))
    if (readsGrid(&read, coarsening.axis, false)) {
      IRBuilder<> builder(&read);
      auto *own = cast<CallInst>(builder.Insert(read.clone()));
      own->removeRetAttr(Attribute::Range);
      read.replaceAllUsesWith(builder.CreateMul(own, builder.getInt32(coarsening.factor), "", true, true));
      read.eraseFromParent();
    }
}

/// Adds a copy of the kernel in a loop over the thread's blocks. Returns its start, which nothing leads to
/// yet.
BasicBlock *createSerialCopy(Function &kernel, const Coarsening &coarsening) {
  LLVMContext &context = kernel.getContext();
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock *block : to_vector(make_pointer_range(kernel)))
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", &kernel));
  remapInstructionsInBlocks(blocks, copies);
  const auto createBlock = [&] { return BasicBlock::Create(context, "", &kernel); };
  BasicBlock *start = createBlock(), *header = createBlock(), *latch = createBlock(), *done = createBlock();
  BasicBlock *body = &kernel.getEntryBlock(), *entry = BasicBlock::Create(context, "", &kernel, body);
  ir::moveAllocas(*body, *entry);
  ir::moveAllocas(*blocks.front(), *entry);
  BranchInst::Create(body, entry);
  BranchInst::Create(header, start);
  ReturnInst::Create(context, done);

  IRBuilder<> builder(header);
  PHINode *member = builder.CreatePHI(builder.getInt32Ty(), 2);
  builder.CreateBr(blocks.front());
  builder.SetInsertPoint(latch);
  Value *next = builder.CreateNUWAdd(member, builder.getInt32(1));
  member->addIncoming(builder.getInt32(0), start);
  member->addIncoming(next, latch);
  // It is rare, and must not set the kernel's size or registers.
  MDNode *loop = createOuterLoopId(context, {ir::coldLoopName});
  builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(coarsening.factor)), header, done)
      ->setMetadata(LLVMContext::MD_loop, loop);

  for (BasicBlock *block : blocks)
    for (Instruction &instruction : make_early_inc_range(*block))
      if (isa<ReturnInst>(instruction)) {
        instruction.eraseFromParent();
        BranchInst::Create(latch, block);
      } else if (readsGrid(&instruction, coarsening.axis, true)) {
        instruction.replaceAllUsesWith(
            createBlockIndex(cast<CallInst>(instruction), coarsening.factor, member));
        instruction.eraseFromParent();
      }
  return start;
}

/// Gives each varying instruction a copy for each further block. `serial` is where disagreement leads.
void interleave(const Varying &varying, const Coarsening &coarsening, BasicBlock *serial, bool votes) {
  // For each original, its value in each block.
  DenseMap<Value *, SmallVector<Value *, 4>> values;
  SmallVector<std::pair<Instruction *, unsigned>> copies;
  SmallVector<Instruction *> originals;
  for (Instruction *original : varying) {
    if (original->isTerminator())
      continue;
    originals.push_back(original);
    for (unsigned member = 0; member < coarsening.factor; ++member)
      if (readsGrid(original, coarsening.axis, true)) {
        values[original].push_back(createBlockIndex(cast<CallInst>(*original), coarsening.factor,
                                                    ConstantInt::get(original->getType(), member)));
      } else {
        Instruction *copy = original->clone();
        copy->insertBefore(original->getIterator());
        values[original].push_back(copy);
        copies.emplace_back(copy, member);
      }
  }
  for (const auto &[copy, member] : copies)
    for (Use &operand : copy->operands())
      if (const auto known = values.find(operand); known != values.end())
        operand.set(known->second[member]);

  for (Instruction *branch : varying) {
    if (!branch->isTerminator())
      continue;
    Use &condition = branch->getOperandUse(0);
    const ArrayRef<Value *> conditions = values.at(condition);
    condition.set(conditions.front());
    BasicBlock *block = branch->getParent(), *rest = block->splitBasicBlock(branch);
    block->getTerminator()->eraseFromParent();
    IRBuilder<> builder(block);
    SmallVector<Value *> agreements;
    for (Value *other : conditions.drop_front())
      agreements.push_back(builder.CreateICmpEQ(conditions.front(), other));
    Value *agree = builder.CreateAnd(agreements);
    if (votes)
      agree = builder.CreateIntrinsic(Intrinsic::nvvm_vote_all_sync,
                                      {builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {}), agree});
    builder.CreateCondBr(agree, rest, serial);
  }
  for (Instruction *original : originals)
    original->dropAllReferences();
  for (Instruction *original : originals)
    original->eraseFromParent();
}

void shrinkLaunch(Function &kernel, const Coarsening &coarsening) {
  protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  protocol::Formula &blocks = shape.grid[coarsening.axis];
  ir::addPrecondition(*kernel.getParent(), {isEqual(blocks % coarsening.factor, 0),
                                            std::to_string(coarsening.factor) + " does not divide the grid"});
  blocks = blocks / coarsening.factor;
  ir::setLaunchShape(kernel, shape);
}

} // namespace

/// The parameter is an axis and a factor, as in "x2".
ir::Refusal coarsenThreads(Function &kernel, StringRef parameter, FunctionAnalysisManager &analyses) {
  const Coarsening coarsening{static_cast<unsigned>(parameter[0] - 'x'),
                              static_cast<unsigned>(parameter[1] - '0')};
  if (ir::Refusal refusal = refuseLockStep(kernel, analyses))
    return refusal;
  const Varying varying = findVarying(kernel, coarsening.axis);
  if (varying.size() * coarsening.factor > maxInstructions)
    return protocol::Remark{"the code would be too large", "", "take a smaller factor"};
  auto branches = make_filter_range(varying, [](const Instruction *one) { return one->isTerminator(); });
  if (const auto late = find_if(branches, mayFollowWrite); late != branches.end())
    return ir::refuse(**late, "a branch that depends on the block comes after a write",
                      "test first, and write afterwards");
  ir::Refusal conflict = branches.empty() ? ir::Refusal() : analysis::requireNoConflicts(kernel, analyses);
  if (conflict && !all_of(branches, [&](Instruction *branch) { return guardsAllWrites(*branch, analyses); }))
    return conflict;
  interleave(varying, coarsening, branches.empty() ? nullptr : createSerialCopy(kernel, coarsening),
             conflict.has_value());
  widenGrid(kernel, coarsening);
  shrinkLaunch(kernel, coarsening);
  return {};
}

} // namespace hone::transforms
