#include "compiler/analysis/binding_times.h"

#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::analysis {
namespace {

/// Whether the result follows from the operands and, for a load, from memory that they name.
bool canEvaluate(Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return load->isSimple();
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic->doesNotAccessMemory() && !intrinsic->isConvergent() && intrinsic->arg_size() > 0;
  if (const auto sealed = ir::Sealed::match(&instruction))
    return !sealed->isApproximate();
  return !isa<CallBase, AllocaInst, PtrToIntInst>(instruction) && !instruction.mayReadOrWriteMemory();
}

bool isChoice(const User *user, const Value *operand) {
  const auto *select = dyn_cast<SelectInst>(user);
  return select && !select->getType()->isIntOrIntVectorTy(1) && operand->getType()->isIntegerTy(1);
}

const Value *conditionOf(const BasicBlock &block) {
  const Instruction *end = block.getTerminator();
  return end->getNumSuccessors() > 1 ? end->getOperand(0) : nullptr;
}

} // namespace

bool isLiteralTable(const Value *object) {
  const auto *variable = dyn_cast<GlobalVariable>(object);
  return variable && variable->isConstant() && variable->hasDefinitiveInitializer();
}

BindingTimes::BindingTimes(Function &kernel, const LoopInfo &loops, Given given)
    : kernel_(kernel), loops_(loops), followsChoices_(given.followsChoices) {
  for (const Argument &argument : kernel.args())
    if (!argument.hasByValAttr() && !given.isKnown(&argument))
      makeDynamic(&argument);
  for (Instruction &instruction : instructions(kernel)) {
    const auto shape = ir::shapeReadOf(&instruction);
    if (shape ? shape->isIndex || !given.isKnown(&instruction)
              : !canEvaluate(instruction) || (ir::placeOf(&instruction) && !given.isKnown(&instruction)))
      makeDynamic(&instruction);
    for (const Value *operand : instruction.operand_values())
      if (const Value *object = isa<Constant>(operand) ? getUnderlyingObject(operand) : nullptr;
          object && isa<GlobalVariable, ConstantExpr>(object) && !isLiteralTable(object) &&
          (isa<ConstantExpr>(object) || !given.isKnown(object)))
        makeDynamic(&instruction);
  }
  do {
    findTableLoads();
    findUnrolledLoops();
  } while (demoteIdleValues());
}

void BindingTimes::makeDynamic(const Value *value) {
  SmallVector<const Value *> pending = {value};
  while (!pending.empty())
    if (const Value *next = pending.pop_back_val(); dynamic_.insert(next).second)
      for (const User *user : next->users())
        if (!followsChoices_ || !isChoice(user, next))
          pending.push_back(user);
}

void BindingTimes::findTableLoads() {
  tableLoads_.clear();
  fromTable_.clear();
  controlling_.clear();
  SmallVector<const Value *> pending;
  for (Instruction &instruction : instructions(kernel_))
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && isStatic(load) && !ir::placeOf(load)) {
      tableLoads_.push_back(load);
      addSources(load->getPointerOperand(), controlling_, true);
      const Value *object = getUnderlyingObjectAggressive(load->getPointerOperand());
      const auto *argument = dyn_cast<Argument>(object);
      if (!isLiteralTable(object) && !(argument && argument->hasByValAttr()))
        pending.push_back(load);
    }
  while (!pending.empty())
    if (const Value *value = pending.pop_back_val(); isStatic(value) && fromTable_.insert(value).second)
      pending.append(value->user_begin(), value->user_end());
}

void BindingTimes::findUnrolledLoops() {
  unrolled_.clear();
  SmallVector<const Value *> endings;
  for (const Loop *loop : loops_.getLoopsInPreorder()) {
    if (none_of(loop->getHeader()->phis(), [&](const PHINode &phi) { return controlsUnrolling(&phi); }) ||
        none_of(tableLoads_, [&](const LoadInst *load) { return loop->contains(load); }))
      continue;
    SmallVector<BasicBlock *> exiting;
    loop->getExitingBlocks(exiting);
    for (const BasicBlock *block : exiting)
      for (const Value *part : staticPartsOf(*block))
        if (!loop->isLoopInvariant(part)) {
          unrolled_.insert(loop);
          endings.push_back(part);
        }
  }
  for (const Value *ending : endings)
    addSources(ending, controlling_, true);
}

/// Returns whether any has become dynamic.
bool BindingTimes::demoteIdleValues() {
  // These differ only from the place where paths join to the next test, which they decide.
  Values deciding;
  for (const BasicBlock &block : kernel_)
    if (unrolledNest(&block)) {
      for (const Value *part : staticPartsOf(block))
        addSources(part, deciding, false);
      for (const Instruction &instruction : block)
        if (isa<ICmpInst>(instruction))
          addSources(&instruction, deciding, false);
    }
  // A count or sum could make each visit of a block a new state. A value from the last iteration cannot.
  const auto accumulates = [&](const Instruction &phi) {
    Values sources;
    for (const Value *incoming : phi.operand_values())
      addSources(incoming, sources, true);
    return sources.contains(&phi);
  };

  const DominatorTree dominators(kernel_);
  const auto isIdle = [&](const Instruction &instruction) {
    const BasicBlock *block = instruction.getParent();
    if (isa<LoadInst>(instruction))
      // An address that is only passed on would tie the variant to this run for nothing.
      return instruction.getType()->isPointerTy() && !controlsUnrolling(&instruction);
    if (isa<SelectInst>(instruction))
      return !isStatic(instruction.getOperand(0)) && !controlsUnrolling(&instruction);
    if (!isa<PHINode>(instruction))
      return false;
    if (loops_.isLoopHeader(block))
      return !unrolls(loops_.getLoopFor(block)) ||
             (!controlsUnrolling(&instruction) && accumulates(instruction));
    if (!controlsUnrolling(&instruction))
      return !deciding.contains(&instruction) || !unrolledNest(block);
    const Value *parting = conditionOf(*dominators[block]->getIDom()->getBlock());
    return !followsChoices_ && parting && !isStatic(parting);
  };
  const size_t before = dynamic_.size();
  for (const Instruction &instruction : instructions(kernel_))
    if (isStatic(&instruction) &&
        (!dominators.isReachableFromEntry(instruction.getParent()) || isIdle(instruction)))
      makeDynamic(&instruction);
  return dynamic_.size() != before;
}

void BindingTimes::addSources(const Value *value, Values &sources, bool crossesIterations) const {
  SmallVector<const Value *> pending = {value};
  while (!pending.empty()) {
    const Value *next = pending.pop_back_val();
    if (isa<Constant>(next) || !isStatic(next) || !sources.insert(next).second)
      continue;
    if (const auto *instruction = dyn_cast<Instruction>(next);
        instruction &&
        (crossesIterations || !isa<PHINode>(instruction) || !loops_.isLoopHeader(instruction->getParent())))
      append_range(pending, instruction->operand_values());
  }
}

/// The static terms of the condition that ends the block, as the first in `j < length && text[j] == c`.
SmallVector<const Value *> BindingTimes::staticPartsOf(const BasicBlock &block) const {
  SmallVector<const Value *> parts;
  SmallSetVector<const Value *, 8> terms;
  if (const Value *condition = conditionOf(block))
    terms.insert(condition);
  for (size_t next = 0; next < terms.size(); ++next)
    if (const Value *term = terms[next]; isStatic(term))
      parts.push_back(term);
    else if (match(term, m_LogicalOp()) || match(term, m_Not(m_Value())))
      terms.insert_range(cast<User>(term)->operand_values());
  return parts;
}

const Loop *BindingTimes::unrolledNest(const BasicBlock *block) const {
  const Loop *outermost = nullptr;
  for (const Loop *loop = loops_.getLoopFor(block); loop; loop = loop->getParentLoop())
    if (unrolls(loop))
      outermost = loop;
  return outermost;
}

} // namespace hone::analysis
