// Before:  for (k) sum += f(in[i], table[k]);                                      out[i] = sum;
// After:   for (k) { x = table[k]; sum0 += f(in[i0], x); sum1 += f(in[i1], x); }   out[i0] = sum0; ...
//
// Each instruction is done for one member after the other, and once for those that have it in common. So all
// their loads come before their stores. Where members may part, a region's code is copied for those that go
// through it together. Every value lives in a slot on the stack until the end, which leaves the phis to LLVM.

#include "compiler/schedule/interleave.h"

#include "compiler/ir/launch_shape.h"
#include "compiler/ir/outer_loop.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/schedule/rules.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace hone::schedule {
namespace {

using Slots = DenseMap<std::pair<Value *, unsigned>, AllocaInst *>;
/// For each member, whether it has come to a block.
using Masks = SmallDenseMap<unsigned, Value *, 16>;

/// One copy of a region, or of the whole kernel.
struct Copy {
  /// Null for the whole kernel, as is the region.
  Copy *parent;
  const Region *region;
  /// Its members are those along these factors.
  FactorSet factors;
  /// It runs once for each of these, which is added to its members' numbers. `turn` counts the runs.
  SmallVector<unsigned, 16> bases = {0};
  Value *turn = nullptr;
  std::array<Value *, axisCount> first{};
  /// Values come in from the parent at the end of `entry`.
  BasicBlock *entry = nullptr, *exit = nullptr;
  DenseMap<BasicBlock *, BasicBlock *> blocks{};
  SmallVector<BasicBlock *> open{};
  /// A phi has a second slot, for what comes in on an edge.
  Slots values{}, incoming{};
};

class Interleaver {
public:
  Interleaver(const Members &members, BasicBlock &body, const Start &start)
      : members_(members), start_(start), kernel_(*body.getParent()), body_(body), dominators_(kernel_),
        builder_(start.entry) {}

  void run() {
    start_.entry->moveBefore(&body_);
    whole_ = {nullptr, nullptr, members_.all(), {0}, nullptr, start_.first, createBlock(), createBlock()};
    ReturnInst::Create(kernel_.getContext(), whole_.exit);
    const unsigned last = members_.count(members_.all()) - 1;
    const bool mayLieOnEdge =
        any_of(members_.factors(), [&](const Factor &factor) { return start_.limits[factor.axis]; });
    if (Value *isInside = createIsInside(whole_, last); !isInside)
      builder_.CreateBr(whole_.entry);
    else
      createLikelyBranch(isInside, whole_.entry, mayLieOnEdge ? restart() : whole_.exit);
    emitKernel(whole_);
  }

  ArrayRef<AllocaInst *> slots() const { return slots_; }

private:
  BasicBlock *createBlock() { return BasicBlock::Create(kernel_.getContext(), "", &kernel_); }

  void createLikelyBranch(Value *condition, BasicBlock *likely, BasicBlock *other) {
    builder_.CreateCondBr(condition, likely, other,
                          MDBuilder(kernel_.getContext()).createLikelyBranchWeights());
  }

  FactorSet factorsOf(const Copy &copy, const Value *value) const {
    return members_.factorsOf(value) & copy.factors;
  }

  Value *createIndex(const Copy &copy, unsigned axis, unsigned member) {
    const unsigned offset = members_.offsetOf(member, axis);
    return offset ? builder_.CreateNUWAdd(copy.first[axis], builder_.getInt32(offset)) : copy.first[axis];
  }

  /// Null if all members are.
  Value *createIsInside(const Copy &copy, unsigned member) {
    SmallVector<Value *> tests;
    for (const auto [axis, limit] : enumerate(start_.limits))
      if (limit)
        tests.push_back(builder_.CreateICmpULT(createIndex(copy, axis, member), limit));
    return tests.empty() ? nullptr : builder_.CreateAnd(tests);
  }

  // Slots.

  AllocaInst *slotIn(Slots &slots, const Copy &copy, Value *value, unsigned member, bool *isNew = nullptr) {
    AllocaInst *&slot = slots[{value, members_.project(member, factorsOf(copy, value))}];
    if (isNew)
      *isNew = !slot;
    if (!slot)
      slot = slots_.emplace_back(new AllocaInst(value->getType(), 0, "", start_.entry->begin()));
    return slot;
  }

  AllocaInst *slotOf(Copy &copy, Value *value, unsigned member) {
    bool isNew = false;
    AllocaInst *slot = slotIn(copy.values, copy, value, member, &isNew);
    auto *instruction = dyn_cast<Instruction>(value);
    if (!isNew || (instruction &&
                   !(copy.region && dominators_.dominates(instruction->getParent(), copy.region->split))))
      return slot;
    const IRBuilderBase::InsertPointGuard guard(builder_);
    builder_.SetInsertPoint(copy.entry->getTerminator());
    member = members_.project(member, factorsOf(copy, value));
    Value *chosen = copy.parent ? nullptr : copyOfShared(cast<GlobalVariable>(*value), member);
    for (const auto [turn, base] : enumerate(copy.bases))
      if (copy.parent && (turn == 0 || (factorsOf(*copy.parent, value) & ~copy.factors)))
        chosen = choose(copy, turn, read(*copy.parent, value, member + base), chosen);
    builder_.CreateStore(chosen, slot);
    return slot;
  }

  Value *load(AllocaInst *slot) { return builder_.CreateLoad(slot->getAllocatedType(), slot); }

  Value *read(Copy &copy, Value *value, unsigned member) {
    return isa<Instruction>(value) || members_.factorsOf(value) ? load(slotOf(copy, value, member)) : value;
  }

  Value *choose(const Copy &copy, unsigned turn, Value *inTurn, Value *otherwise) {
    return copy.turn && otherwise
               ? builder_.CreateSelect(builder_.CreateICmpEQ(copy.turn, builder_.getInt32(turn)), inTurn,
                                       otherwise)
               : inTurn;
  }

  Constant *copyOfShared(GlobalVariable &variable, unsigned member) {
    const SmallVector<unsigned, 16> all = members_.along(members_.factorsOf(&variable));
    const auto place = static_cast<uint64_t>(find(all, member) - all.begin());
    if (place == 0)
      return &variable;
    if (variable.isDeclaration())
      return ConstantExpr::getGetElementPtr(builder_.getInt8Ty(), &variable,
                                            builder_.getInt32(place * start_.dynamicSharedPitch));
    GlobalVariable *&copy = sharedCopies_[{&variable, member}];
    if (!copy) {
      copy = new GlobalVariable(*kernel_.getParent(), variable.getValueType(), false,
                                GlobalValue::InternalLinkage, variable.getInitializer(),
                                variable.getName() + "$" + Twine(place), nullptr, GlobalValue::NotThreadLocal,
                                variable.getAddressSpace());
      copy->setAlignment(variable.getAlign());
    }
    return copy;
  }

  // Instructions.

  /// `i % 100` for a neighbour is the first member's plus a constant, which makes their accesses neighbours
  /// too.
  Value *deriveRemainder(Copy &copy, Instruction &original, unsigned member) {
    if (!is_contained({Instruction::URem, Instruction::And}, original.getOpcode()) ||
        !isa<ConstantInt>(original.getOperand(1)))
      return nullptr;
    for (size_t factor = 0; factor < members_.factors().size(); ++factor)
      if (const Shape shape = members_.shapes(factor).of(&original);
          shape.isStrided() && members_.digitOf(member, factor))
        return builder_.CreateAdd(
            read(copy, &original, members_.project(member, ~(1U << factor))),
            ConstantInt::get(original.getType(), shape.stride * members_.digitOf(member, factor)));
    return nullptr;
  }

  Align alignmentOf(const Copy &copy, const Instruction &access, unsigned member) const {
    constexpr uint64_t widest = 16;
    Align alignment = getLoadStoreAlignment(&access);
    for (size_t factor = 0; factor < members_.factors().size(); ++factor)
      if (const Shape shape = members_.shapes(factor).of(getLoadStorePointerOperand(&access));
          copy.factors >> factor & 1 && shape.isStrided() && shape.slack == 0)
        alignment = std::max(alignment, commonAlignment(Align(std::min(shape.alignment, widest)),
                                                        shape.stride * members_.digitOf(member, factor)));
    return alignment;
  }

  Value *createFor(Copy &copy, Instruction &original, unsigned member) {
    if (const auto read = ir::shapeReadOf(&original); read && read->isIndex)
      return createIndex(copy, analysis::axisOf(read->place), member);
    if (isa<PHINode>(original))
      return load(slotIn(copy.incoming, copy, &original, member));
    if (Value *remainder = deriveRemainder(copy, original, member))
      return remainder;
    Instruction *clone = original.clone();
    if (isa<AllocaInst>(original)) {
      clone->insertBefore(start_.entry->begin());
      return clone;
    }
    FactorSet ofOperands = 0;
    for (Use &operand : clone->operands()) {
      ofOperands |= factorsOf(copy, operand);
      operand.set(read(copy, operand, member));
    }
    // One member's result then stands for others, of whose operands the flags say nothing.
    if (ofOperands & ~factorsOf(copy, &original))
      clone->dropPoisonGeneratingAnnotations();
    if (isa<LoadInst, StoreInst>(original))
      setLoadStoreAlignment(clone, alignmentOf(copy, original, member));
    clone->insertInto(builder_.GetInsertBlock(), builder_.GetInsertPoint());
    return clone;
  }

  void emitFor(Copy &copy, Instruction &original, unsigned member, const Masks *masks) {
    const FactorSet factors = factorsOf(copy, &original);
    if (member != members_.project(member, factors) || original.isLifetimeStartOrEnd() ||
        (masks && isa<AssumeInst>(original)))
      return;
    AllocaInst *slot = original.getType()->isVoidTy() ? nullptr : slotOf(copy, &original, member);
    BasicBlock *rest = nullptr;
    if (masks && !isa<PHINode, NoAliasScopeDeclInst>(original) && !ir::Sealed::match(&original) &&
        !isSafeToSpeculativelyExecute(&original)) {
      SmallVector<Value *> wanted;
      for (const unsigned other : members_.along(copy.factors & ~factors))
        wanted.push_back(masks->at(member + other));
      if (slot)
        builder_.CreateStore(Constant::getNullValue(original.getType()), slot);
      BasicBlock *guarded = createBlock();
      rest = createBlock();
      builder_.CreateCondBr(builder_.CreateOr(wanted), guarded, rest);
      builder_.SetInsertPoint(guarded);
    }
    Value *result = createFor(copy, original, member);
    if (auto *speculated = dyn_cast<Instruction>(result);
        masks && !rest && speculated && !ir::shapeReadOf(&original))
      speculated->dropUBImplyingAttrsAndMetadata();
    if (slot)
      builder_.CreateStore(result, slot);
    if (rest) {
      builder_.CreateBr(rest);
      builder_.SetInsertPoint(rest);
    }
  }

  /// All but the terminator.
  void emitInstructions(Copy &copy, BasicBlock &block, const Masks *masks = nullptr) {
    const auto chain = carryChainOf(block);
    const SmallVector<unsigned, 16> all = members_.along(copy.factors);
    for (auto next = block.begin(); !next->isTerminator();) {
      const auto begin = std::exchange(next, next == chain.begin() ? chain.end() : std::next(next));
      builder_.SetCurrentDebugLocation(begin->getDebugLoc());
      for (const unsigned member : all)
        for (Instruction &original : make_range(begin, next))
          emitFor(copy, original, member, masks);
    }
    builder_.SetCurrentDebugLocation(block.getTerminator()->getDebugLoc());
  }

  // Control flow.

  /// Null stands for the kernel's end.
  BasicBlock *targetOf(Copy &copy, BasicBlock *original) {
    if (original == (copy.region ? copy.region->join : nullptr))
      return copy.exit;
    assert(original && "a region ends where all its ways meet");
    BasicBlock *&block = copy.blocks[original];
    if (!block) {
      block = createBlock();
      copy.open.push_back(original);
    }
    return block;
  }

  void emitOpenBlocks(Copy &copy) {
    while (!copy.open.empty()) {
      BasicBlock *original = copy.open.pop_back_val();
      builder_.SetInsertPoint(copy.blocks[original]);
      emitInstructions(copy, *original);
      emitEnd(copy, *original);
    }
  }

  void emitKernel(Copy &copy) {
    BranchInst::Create(targetOf(copy, &body_), copy.entry);
    emitOpenBlocks(copy);
  }

  /// With `masks`, only for the members that take this edge.
  void passPhis(Copy &copy, BasicBlock &from, BasicBlock &to, const Masks *masks = nullptr) {
    for (PHINode &phi : to.phis())
      for (const unsigned member : members_.along(factorsOf(copy, &phi))) {
        AllocaInst *slot = slotIn(copy.incoming, copy, &phi, member);
        Value *value = read(copy, phi.getIncomingValueForBlock(&from), member);
        builder_.CreateStore(masks ? builder_.CreateSelect(masks->at(member), value, load(slot)) : value,
                             slot);
      }
  }

  void emitEnd(Copy &copy, BasicBlock &block) {
    Instruction &end = *block.getTerminator();
    const std::optional<Members::Split> split = members_.splitAt(block, copy.factors);
    if (split && split->way == Region::Way::Masked) {
      emitMasked(copy, *split->region);
    } else if (split && split->way == Region::Way::InTurn) {
      for (const unsigned base : members_.along(split->factors))
        emitRegion({&copy, split->region, copy.factors & ~split->factors, {base}});
    } else if (!isa<ReturnInst>(end)) {
      for (BasicBlock *next : successors(&block))
        passPhis(copy, block, *next);
      if (split)
        return emitAgreement(copy, cast<BranchInst>(end), *split);
      Instruction *clone = end.clone();
      for (Use &operand : clone->operands())
        operand.set(isa<BasicBlock>(operand) ? targetOf(copy, cast<BasicBlock>(operand))
                                             : read(copy, operand, 0));
      clone->insertInto(builder_.GetInsertBlock(), builder_.GetInsertPoint());
      return;
    }
    builder_.CreateBr(targetOf(copy, split ? split->region->join : nullptr));
  }

  void emitAgreement(Copy &copy, BranchInst &branch, const Members::Split &split) {
    const Region &region = *split.region;

    SmallVector<Value *> takes[2];
    for (const unsigned member : members_.along(split.factors)) {
      takes[0].push_back(read(copy, branch.getCondition(), member));
      takes[1].push_back(builder_.CreateNot(takes[0].back()));
    }
    Value *all[] = {builder_.CreateAnd(takes[0]), builder_.CreateAnd(takes[1])};
    if (start_.votes) {
      Value *agree = builder_.CreateIntrinsic(
          Intrinsic::nvvm_vote_all_sync,
          {builder_.CreateIntrinsic(Intrinsic::nvvm_activemask, {}), builder_.CreateOr(all)});
      for (Value *&condition : all)
        condition = builder_.CreateAnd(condition, agree);
    }
    const unsigned usual = region.usualArm;
    BasicBlock *other = createBlock();
    builder_.CreateCondBr(all[usual], targetOf(copy, branch.getSuccessor(usual)), other)
        ->copyMetadata(branch, {LLVMContext::MD_loop});

    // Unless the threads are free, other lanes may have overwritten what it has loaded.
    const bool restarts = region.canRestart && &copy == &whole_ && !start_.votes;
    BasicBlock *apart = restarts ? restart() : createBlock();
    builder_.SetInsertPoint(other);
    createLikelyBranch(all[!usual], targetOf(copy, branch.getSuccessor(!usual)), apart);
    if (restarts)
      return;
    // Merged blocks may have one array in common, which only one turn may write.
    const FactorSet inTurn = start_.blockCooperates ? split.factors : copy.factors;
    builder_.SetInsertPoint(apart);
    emitRegion({&copy, &region, copy.factors & ~inTurn, members_.along(inTurn)});
    builder_.CreateBr(targetOf(copy, region.join));
  }

  /// Goes through a region's blocks in order, whichever the members take.
  void emitMasked(Copy &copy, const Region &region) {
    DenseMap<BasicBlock *, Masks> masks;
    const auto leave = [&](BasicBlock &block, const Masks &here) {
      const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
      for (unsigned arm = 0; branch && arm < branch->getNumSuccessors(); ++arm) {
        Masks edge = here;
        if (branch->isConditional())
          for (const unsigned member : members_.along(copy.factors)) {
            Value *condition = read(copy, branch->getCondition(), member);
            edge[member] =
                builder_.CreateLogicalAnd(here.at(member), arm ? builder_.CreateNot(condition) : condition);
          }
        const auto [known, isFirst] = masks.try_emplace(branch->getSuccessor(arm), edge);
        passPhis(copy, block, *branch->getSuccessor(arm), isFirst ? nullptr : &edge);
        for (const unsigned member : isFirst ? SmallVector<unsigned, 16>() : members_.along(copy.factors))
          known->second[member] = builder_.CreateOr(known->second[member], edge[member]);
      }
    };
    Masks all;
    for (const unsigned member : members_.along(copy.factors))
      all[member] = builder_.getTrue();
    leave(*region.split, all);
    for (BasicBlock *block : region.blocks) {
      const Masks here = std::move(masks[block]);
      emitInstructions(copy, *block, &here);
      leave(*block, here);
    }
  }

  /// Runs `emit` for each of the copy's bases. It gets the builder in `entry`, and must lead to `exit`.
  void emitTurns(Copy &copy, const Copy &outer, function_ref<void()> emit, function_ref<void()> finish) {
    BasicBlock *before = builder_.GetInsertBlock();
    copy.entry = createBlock();
    copy.exit = createBlock();
    builder_.CreateBr(copy.entry);
    builder_.SetInsertPoint(copy.entry);
    PHINode *turn = copy.bases.size() > 1 ? builder_.CreatePHI(builder_.getInt32Ty(), 2) : nullptr;
    copy.turn = turn;
    for (unsigned axis = 0; axis < axisCount; ++axis)
      copy.first[axis] = createIndex(outer, axis, copy.bases.front());
    unsigned weight = 1;
    for (const auto [position, factor] : enumerate(members_.factors()))
      if (turn && (outer.factors & ~copy.factors) >> position & 1) {
        Value *digit = builder_.CreateURem(builder_.CreateUDiv(turn, builder_.getInt32(weight)),
                                           builder_.getInt32(factor.count));
        copy.first[factor.axis] = builder_.CreateNUWAdd(
            copy.first[factor.axis], builder_.CreateNUWMul(digit, builder_.getInt32(factor.step)));
        weight *= factor.count;
      }
    emit();
    builder_.SetInsertPoint(copy.exit);
    finish();
    if (!turn)
      return;
    Value *next = builder_.CreateNUWAdd(turn, builder_.getInt32(1));
    turn->addIncoming(builder_.getInt32(0), before);
    turn->addIncoming(next, copy.exit);
    BasicBlock *done = createBlock();
    // It is rare, and must not set the kernel's size or registers.
    builder_
        .CreateCondBr(builder_.CreateICmpULT(next, builder_.getInt32(copy.bases.size())), copy.entry, done)
        ->setMetadata(LLVMContext::MD_loop, ir::createOuterLoopId(kernel_.getContext(), {ir::coldLoopName}));
    builder_.SetInsertPoint(done);
  }

  void emitRegion(Copy copy) {
    const Region &region = *copy.region;
    const auto emit = [&] {
      BasicBlock *begin = createBlock();
      builder_.CreateBr(begin);
      builder_.SetInsertPoint(begin);
      emitEnd(copy, *region.split);
      emitOpenBlocks(copy);
    };
    const auto passOn = [&] {
      if (!region.join)
        return;
      for (PHINode &phi : region.join->phis())
        for (const unsigned member : members_.along(factorsOf(copy, &phi))) {
          Value *value = load(slotIn(copy.incoming, copy, &phi, member));
          for (const auto [turn, base] : enumerate(copy.bases)) {
            AllocaInst *slot = slotIn(copy.parent->incoming, *copy.parent, &phi, member + base);
            builder_.CreateStore(choose(copy, turn, value, load(slot)), slot);
          }
        }
    };
    emitTurns(copy, *copy.parent, emit, passOn);
  }

  /// A loop that does the whole kernel for one member after the other, and skips those outside the launch.
  BasicBlock *restart() {
    if (restart_)
      return restart_;
    const IRBuilderBase::InsertPointGuard guard(builder_);
    restart_ = createBlock();
    builder_.SetInsertPoint(restart_);
    const FactorSet inTurn = start_.blockCooperates ? members_.ofBlocks() : members_.all();
    Copy copy{nullptr, nullptr, members_.all() & ~inTurn, members_.along(inTurn)};
    const auto emit = [&] {
      BasicBlock *header = copy.entry;
      Value *isInside = createIsInside(copy, 0);
      copy.entry = createBlock();
      builder_.CreateCondBr(isInside ? isInside : builder_.getTrue(), copy.entry, copy.exit);
      emitKernel(copy);
      copy.entry = header;
    };
    // The next block takes over this one's shared memory.
    const auto await = [&] {
      if (start_.blockCooperates)
        builder_.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, builder_.getInt32(0));
    };
    emitTurns(copy, whole_, emit, await);
    builder_.CreateBr(whole_.exit);
    return restart_;
  }

  const Members &members_;
  const Start &start_;
  Function &kernel_;
  BasicBlock &body_;
  const DominatorTree dominators_;
  IRBuilder<> builder_;
  Copy whole_{};
  BasicBlock *restart_ = nullptr;
  SmallVector<AllocaInst *> slots_;
  DenseMap<std::pair<GlobalVariable *, unsigned>, GlobalVariable *> sharedCopies_;
};

} // namespace

void interleave(const Members &members, ArrayRef<BasicBlock *> body, const Start &start) {
  Function &kernel = *start.entry->getParent();
  Interleaver interleaver(members, *body.front(), start);
  interleaver.run();
  DeleteDeadBlocks(body);
  DominatorTree dominators(kernel);
  PromoteMemToReg(interleaver.slots(), dominators);
}

} // namespace hone::schedule
