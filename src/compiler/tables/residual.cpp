#include "compiler/tables/residual.h"

#include "compiler/analysis/cost.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/table_facts.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <deque>

using namespace llvm;

namespace hone::tables {
namespace {

/// Instructions that may be looked at, for each that the budget lets the residual have. It bounds the time.
constexpr size_t stepsPerInstruction = 8;

class Builder {
public:
  Builder(Function &source, const LoopInfo &loops, const analysis::BindingTimes &times,
          StaticEvaluator &evaluator, const ResidualPlan &plan, Function &target)
      : source_(source), loops_(loops), times_(times), evaluator_(evaluator), plan_(plan), target_(target),
        builder_(source.getContext()) {
    for (Instruction &instruction : instructions(source)) {
      if (isTracked(instruction))
        markLive(instruction);
      // Each iteration would need scopes of its own.
      dropsScopes_ |= isa<NoAliasScopeDeclInst>(instruction) && loops.getLoopFor(instruction.getParent());
    }
  }

  Residual build() {
    blockFor(&source_.getEntryBlock(), {});
    while (!pending_.empty() && !result_.abandoned) {
      emit(*pending_.front());
      pending_.pop_front();
      exhausted_ |= size_ > plan_.budget || steps_ > plan_.budget * stepsPerInstruction;
      result_.abandoned = size_ > 2 * plan_.budget || steps_ > 2 * plan_.budget * stepsPerInstruction;
    }
    return std::move(result_);
  }

private:
  /// What is known on entry to a block: a value for each of its `live_` ones.
  using State = std::vector<StaticValue>;
  using Copies = std::map<std::pair<BasicBlock *, State>, BasicBlock *>;

  /// Whether the value is part of the static state. Besides static values that holds for truth values, which
  /// are worth carrying to the next branch along the paths where they happen to be known.
  bool isTracked(const Instruction &instruction) const {
    const BasicBlock *block = instruction.getParent();
    return !instruction.getType()->isVoidTy() &&
           (times_.isStatic(&instruction) ||
            (isa<PHINode>(instruction) && instruction.getType()->isIntegerTy(1) &&
             !loops_.isLoopHeader(block) && times_.unrolledNest(block)));
  }

  void markLive(Instruction &value) {
    SmallSetVector<BasicBlock *, 16> blocks;
    for (Use &use : value.uses()) {
      auto *phi = dyn_cast<PHINode>(use.getUser());
      blocks.insert(phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent());
    }
    for (size_t next = 0; next < blocks.size(); ++next)
      if (blocks[next] != value.getParent()) {
        live_[blocks[next]].push_back(&value);
        blocks.insert_range(predecessors(blocks[next]));
      }
    if (isa<PHINode>(value))
      live_[value.getParent()].push_back(&value);
  }

  BasicBlock *blockFor(BasicBlock *original, State state) {
    const auto [copy, isNew] = copies_.try_emplace({original, std::move(state)});
    if (isNew) {
      copy->second = BasicBlock::Create(source_.getContext(), "", &target_);
      pending_.push_back(&*copy);
    }
    return copy->second;
  }

  AllocaInst *allocaOf(Value *value) {
    AllocaInst *&home = allocas_[value];
    if (!home)
      home = new AllocaInst(value->getType(), 0, "", target_.getEntryBlock().begin());
    return home;
  }

  StaticValue staticValueOf(Value *value) const {
    return isa<Instruction>(value) ? known_.lookup(value) : evaluator_.evaluate(value);
  }

  Value *codeFor(Value *value) {
    if (const auto *argument = dyn_cast<Argument>(value))
      return target_.getArg(argument->getArgNo());
    if (!isa<Instruction>(value))
      return value;
    if (const StaticValue known = known_.lookup(value))
      return StaticEvaluator::materialize(builder_, known, value->getType());
    if (Value *early = fromEntry_.lookup(value))
      return early;
    Value *&local = local_[value];
    if (!local)
      local = builder_.CreateLoad(value->getType(), allocaOf(value));
    return local;
  }

  void emit(const Copies::value_type &copy) {
    const auto &[original, state] = copy.first;
    known_.clear();
    local_.clear();
    for (const auto [value, known] : zip_equal(live_[original], state))
      known_[value] = known;
    builder_.SetInsertPoint(copy.second);
    Residual::Block record{.original = original};
    for (const Loop *loop = loops_.getLoopFor(original); loop; loop = loop->getParentLoop())
      record.frequency *= times_.unrolls(loop) ? 1 : to_underlying(analysis::GuessedTrips::Typical);

    steps_ += original->size();
    for (Instruction &instruction : make_range(original->getFirstNonPHIIt(), original->end())) {
      builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
      const bool remains = instruction.isTerminator() ? emitTerminator(instruction) : emit(instruction);
      account(instruction, remains, record);
    }
    result_.blocks[copy.second] = record;
  }

  void account(Instruction &instruction, bool remains, Residual::Block &record) const {
    const auto isFromTable = [&](Value *value) {
      return times_.dependsOnTable(value) && known_.lookup(value);
    };
    const double cost = analysis::issueCost(instruction);
    if (!remains) {
      const bool byTables = isFromTable(&instruction) || any_of(instruction.operand_values(), isFromTable);
      (byTables ? record.savedByTables : record.savedOtherwise) += cost;
    } else if (analysis::dividesByVariable(instruction) && isFromTable(instruction.getOperand(1))) {
      record.cost += analysis::costOfDivisionByConstant;
      record.savedByTables += cost - analysis::costOfDivisionByConstant;
    } else {
      record.cost += cost;
      // A loop whose count is known is unrolled later.
      const Loop *loop = loops_.getLoopFor(instruction.getParent());
      if (loop && !times_.unrolls(loop) && isa<ICmpInst>(instruction) &&
          loop->isLoopExiting(instruction.getParent()) &&
          instruction.getParent()->getTerminator()->getOperand(0) == &instruction &&
          any_of(instruction.operand_values(), isFromTable)) {
        constexpr double loopOverhead = 4;
        record.cost -= loopOverhead;
        record.savedByTables += loopOverhead;
      }
    }
  }

  /// Evaluates an instruction, or else copies it. Returns whether any code remains of it.
  bool emit(Instruction &instruction) {
    if (instruction.isLifetimeStartOrEnd() || (dropsScopes_ && isa<NoAliasScopeDeclInst>(instruction)))
      return false;
    if (StaticValue value = evaluate(instruction)) {
      known_[&instruction] = value;
      if (!isTracked(instruction))
        keep(instruction, codeFor(&instruction));
      return false;
    }
    known_.erase(&instruction);
    Instruction *copy = copyOf(instruction);
    // One static term may settle a condition, or leave only the other.
    Value *simpler = instruction.getType()->isIntegerTy(1) || isa<SelectInst>(instruction)
                         ? simplifyInstruction(copy, SimplifyQuery(source_.getDataLayout()).getWithoutUndef())
                         : nullptr;
    if (simpler)
      copy->eraseFromParent();
    if (auto *constant = dyn_cast_or_null<ConstantInt>(simpler); constant && !isTracked(instruction))
      known_[&instruction] = {constant};
    keep(instruction, simpler ? simpler : copy);
    size_ += !simpler;
    return !simpler;
  }

  StaticValue evaluate(Instruction &instruction) {
    // What the analysis has left dynamic is not read from the snapshot, so that the guard need not cover it.
    if (instruction.getType()->isVoidTy() ||
        (instruction.mayReadOrWriteMemory() && !times_.isStatic(&instruction)))
      return {};
    auto *call = dyn_cast<CallBase>(&instruction);
    SmallVector<StaticValue> operands;
    for (Value *operand : call ? call->args() : instruction.operands())
      operands.push_back(staticValueOf(operand));
    const StaticValue value = evaluator_.evaluate(instruction, operands);
    // The walk has left the snapshot, and may never meet the byte that ends it.
    exhausted_ |=
        !value && isa<LoadInst>(instruction) && operands[0] && times_.controlsUnrolling(&instruction);
    return value;
  }

  Instruction *copyOf(Instruction &instruction) {
    Instruction *copy = instruction.clone();
    for (Use &operand : copy->operands())
      operand.set(codeFor(operand));
    if (dropsScopes_) {
      copy->setMetadata(LLVMContext::MD_alias_scope, nullptr);
      copy->setMetadata(LLVMContext::MD_noalias, nullptr);
    }
    return builder_.Insert(copy);
  }

  void keep(Instruction &instruction, Value *code) {
    local_[&instruction] = code;
    if (instruction.getParent()->isEntryBlock())
      fromEntry_[&instruction] = code;
    else if (instruction.isUsedOutsideOfBlock(instruction.getParent()))
      builder_.CreateStore(code, allocaOf(&instruction));
  }

  bool emitTerminator(Instruction &end) {
    BasicBlock *from = end.getParent();
    if (BasicBlock *next = decidedSuccessor(end)) {
      result_.steered |= end.getNumSuccessors() > 1 && times_.dependsOnTable(end.getOperand(0));
      const Loop *loop = loops_.getLoopFor(next);
      if (plan_.searches.contains(loop) && loop->getLoopPreheader() == from) {
        Value *fits = ir::createMark(builder_, ir::searchMarkName);
        builder_.CreateCondBr(fits, createEdge(from, next),
                              createEdge(from, next, nullptr, /*generic=*/true));
      } else {
        builder_.CreateBr(createEdge(from, next));
      }
      return false;
    }
    auto *branch = dyn_cast<BranchInst>(&end);
    Instruction *copy = copyOf(end);
    copy->setMetadata(LLVMContext::MD_loop, nullptr);
    for (unsigned i = 0; i < end.getNumSuccessors(); ++i) {
      const BranchOutcome outcome{copy->getOperand(0), i == 0};
      copy->setSuccessor(i, createEdge(from, end.getSuccessor(i), branch ? &outcome : nullptr));
    }
    ++size_;
    return true;
  }

  BasicBlock *decidedSuccessor(Instruction &end) const {
    if (end.getNumSuccessors() < 2)
      return end.getNumSuccessors() == 1 ? end.getSuccessor(0) : nullptr;
    auto *condition = dyn_cast_or_null<ConstantInt>(staticValueOf(end.getOperand(0)).constant);
    if (!condition)
      return nullptr;
    if (auto *choice = dyn_cast<SwitchInst>(&end))
      return choice->findCaseValue(condition)->getCaseSuccessor();
    return end.getSuccessor(condition->isOne() ? 0 : 1);
  }

  struct BranchOutcome {
    Value *condition;
    bool holds;
  };

  StaticValue valueOnEdge(Value *value, const BranchOutcome *outcome) const {
    if (const StaticValue known = staticValueOf(value))
      return known;
    if (Value *code = outcome && value->getType()->isIntegerTy(1) ? local_.lookup(value) : nullptr)
      if (const auto implied =
              isImpliedCondition(outcome->condition, code, source_.getDataLayout(), outcome->holds))
        return {ConstantInt::getBool(value->getContext(), *implied)};
    return {};
  }

  /// Makes a block that sets the phis of `to` and goes to its copy for the state on this edge.
  BasicBlock *createEdge(BasicBlock *from, BasicBlock *to, const BranchOutcome *outcome = nullptr,
                         bool generic = false) {
    const SmallVector<Instruction *> &live = live_[to];
    const auto isOwnPhi = [&](Instruction *value) { return isa<PHINode>(value) && value->getParent() == to; };
    State state;
    for (Instruction *value : live)
      state.push_back(isOwnPhi(value)
                          ? valueOnEdge(cast<PHINode>(value)->getIncomingValueForBlock(from), outcome)
                          : known_.lookup(value));
    if (loops_.isLoopHeader(to) && times_.unrolls(loops_.getLoopFor(to))) {
      // Once a value that controls the unrolling is dynamic, nothing static may be left to end it.
      for (const auto [value, known] : zip_equal(live, state))
        generic |= !known && times_.controlsUnrolling(value);
      const bool truncates = !generic && exhausted_ && !copies_.contains({to, state});
      result_.truncated |= truncates;
      for (const auto [value, known] : zip_equal(live, state))
        if ((generic || truncates) && isOwnPhi(value))
          known = {};
    }

    const IRBuilderBase::InsertPointGuard guard(builder_);
    // What is loaded on this edge is not there on the others.
    const auto localBefore = local_;
    BasicBlock *edge = BasicBlock::Create(source_.getContext(), "", &target_);
    builder_.SetInsertPoint(edge);
    SmallVector<std::pair<PHINode *, Value *>> assignments;
    for (PHINode &phi : to->phis())
      if (const auto *place = find(live, &phi); place == live.end() || !state[place - live.begin()])
        assignments.emplace_back(&phi, codeFor(phi.getIncomingValueForBlock(from)));
    for (const auto &[phi, value] : assignments)
      builder_.CreateStore(value, allocaOf(phi));
    BranchInst *jump = builder_.CreateBr(blockFor(to, std::move(state)));
    if (const Loop *loop = loops_.getLoopFor(to);
        loops_.isLoopHeader(to) && loop->contains(from) && !times_.unrolls(loop))
      jump->setMetadata(LLVMContext::MD_loop, loop->getLoopID());
    local_ = localBefore;
    return edge;
  }

  Function &source_;
  const LoopInfo &loops_;
  const analysis::BindingTimes &times_;
  StaticEvaluator &evaluator_;
  const ResidualPlan &plan_;
  Function &target_;
  IRBuilder<> builder_;
  bool dropsScopes_ = false;

  /// For each block, its tracked phis and the tracked values that are live on entry.
  DenseMap<BasicBlock *, SmallVector<Instruction *>> live_;
  Copies copies_;
  std::deque<const Copies::value_type *> pending_;
  DenseMap<Value *, AllocaInst *> allocas_;
  /// The code for the entry block's values. That block has one copy, so they need no allocas.
  DenseMap<Value *, Value *> fromEntry_;
  /// The static values and the code for the values of the block that is being emitted.
  SmallDenseMap<Value *, StaticValue, 16> known_;
  SmallDenseMap<Value *, Value *, 16> local_;

  size_t size_ = 0;
  size_t steps_ = 0;
  bool exhausted_ = false;
  Residual result_;
};

} // namespace

Residual buildResidual(Function &source, const LoopInfo &loops, const analysis::BindingTimes &times,
                       StaticEvaluator &evaluator, const ResidualPlan &plan, Function &target) {
  assert(target.empty() && target.getFunctionType() == source.getFunctionType());
  return Builder(source, loops, times, evaluator, plan, target).build();
}

} // namespace hone::tables
