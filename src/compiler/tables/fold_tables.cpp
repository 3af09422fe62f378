// Before:  for (pc = 0; code[pc] != HALT; ++pc)      After:  if (hone.tables.match()) {
//            switch (code[pc]) {                               x += 1; x *= x; x += 1;
//              case ADD: x += 1; break;                      } else {
//              case SQUARE: x *= x; break;                     the loop as it was
//            }                                               }
// with a snapshot in which code is {ADD, SQUARE, ADD, HALT}.
//
// The new body is right if the bytes that were used are the same when the kernel starts, which the guard
// checks, and stay the same while it runs. For that the compiler has excluded tables that the kernel writes
// by name, and kernels that could wait for another writer; the runtime checks what the kernel writes through
// its arguments.

#include "compiler/analysis/kernel_writes.h"
#include "compiler/ir/entry_block.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/remarks.h"
#include "compiler/ir/table_facts.h"
#include "compiler/tables/residual_review.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace hone::tables {
namespace {

// Budgets are in instructions of the residual. A search shrinks to a fifth when its tests are merged.
constexpr size_t usualBudget = 8 << 10;
constexpr size_t searchBudget = 64 << 10;
/// Code that only saves loads must stay in the instruction cache to gain.
constexpr size_t unsteeredLimit = 2 << 10;
/// The estimate is rough, and a variant has to be compiled and checked.
constexpr double worthwhileCost = 0.85;

struct Erase {
  void operator()(Function *function) const { function->eraseFromParent(); }
};
using ScratchFunction = std::unique_ptr<Function, Erase>;

ScratchFunction createLike(Function &kernel) {
  ScratchFunction function(
      Function::Create(kernel.getFunctionType(), kernel.getLinkage(), "", kernel.getParent()));
  function->copyAttributesFrom(&kernel);
  return function;
}

/// Unlike LLVM's copy, its lines stay those of the kernel, into which the code will go.
ScratchFunction copyOf(Function &kernel) {
  ScratchFunction copy = createLike(kernel);
  ValueToValueMapTy copies;
  for (auto [original, argument] : zip_equal(kernel.args(), copy->args()))
    copies[&original] = &argument;
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock &block : kernel)
    copies[&block] = blocks.emplace_back(CloneBasicBlock(&block, copies, "", copy.get()));
  remapInstructionsInBlocks(blocks, copies);
  removeUnreachableBlocks(*copy);
  return copy;
}

struct Strategy {
  bool followsChoices;
  bool marksSearches;
};

/// A copy of the kernel in the form that the evaluation needs, and its analyses.
class Subject {
public:
  Subject(Function &kernel, Strategy strategy) : code(copyOf(kernel)), evaluator(*code) {
    analyze(strategy);
    // A choice that data makes between static values becomes a branch, with one state on each side.
    SmallVector<SelectInst *> choices;
    for (Instruction &instruction : instructions(*code))
      if (auto *select = dyn_cast<SelectInst>(&instruction);
          select && times->isStatic(select) && !times->isStatic(select->getCondition()))
        choices.push_back(select);
    for_each(choices, splitChoice);
    if (!choices.empty())
      analyze(strategy);
  }

  const ScratchFunction code;
  StaticEvaluator evaluator;
  LoopInfo loops;
  std::optional<analysis::BindingTimes> times;

private:
  void analyze(Strategy strategy) {
    DominatorTree dominators(*code);
    loops = LoopInfo(dominators);
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
      simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
    for (Loop *loop : loops)
      formLCSSARecursively(*loop, dominators, &loops, nullptr);
    // The numbers that the launch has fixed are constants by now.
    const auto isKnown = [&](const Value *value) { return evaluator.isTable(value); };
    times.emplace(*code, loops, analysis::BindingTimes::Given{isKnown, strategy.followsChoices});
  }

  static void splitChoice(SelectInst *select) {
    BasicBlock *before = select->getParent();
    IRBuilder<> builder(select);
    const Instruction *arm =
        SplitBlockAndInsertIfThen(builder.CreateFreeze(select->getCondition()), select, false);
    builder.SetInsertPoint(select);
    PHINode *phi = builder.CreatePHI(select->getType(), 2);
    phi->addIncoming(select->getTrueValue(), const_cast<BasicBlock *>(arm->getParent()));
    phi->addIncoming(select->getFalseValue(), before);
    select->replaceAllUsesWith(phi);
    select->eraseFromParent();
  }
};

/// The unrolled loops that test loaded data for equality with a table.
SmallPtrSet<const Loop *, 4> findSearches(Subject &subject) {
  SmallPtrSet<const Loop *, 4> searches;
  const auto isLoaded = [&](const Value *value) {
    if (const auto *conversion = dyn_cast<CastInst>(value))
      value = conversion->getOperand(0);
    return isa<LoadInst>(value) && !subject.times->isStatic(value);
  };
  for (Instruction &instruction : instructions(*subject.code))
    if (const auto *test = dyn_cast<ICmpInst>(&instruction);
        test && test->isEquality() && any_of(test->operand_values(), isLoaded) &&
        any_of(test->operand_values(),
               [&](const Value *value) { return subject.times->dependsOnTable(value); }))
      if (const Loop *nest = subject.times->unrolledNest(test->getParent()))
        searches.insert(nest);
  return searches;
}

/// By now a variable of the constant bank is one in global memory that is declared constant.
bool readsConstantBank(const Instruction &instruction) {
  const Value *pointer = getLoadStorePointerOperand(&instruction);
  const auto *variable = pointer ? dyn_cast<GlobalVariable>(getUnderlyingObjectAggressive(pointer)) : nullptr;
  return variable && variable->isConstant() && variable->isDeclaration();
}

double guardCost(const protocol::TableBytes &bytes) {
  // A barrier for each warp, and for each word a comparison by one thread of a usual block.
  double cost = 8;
  for (const protocol::TablePiece &piece : bytes)
    cost += static_cast<double>(piece.bytes.size() + protocol::tableWordSize) / protocol::tableWordSize * 16 /
            256;
  return cost;
}

/// Why the residual is not to be used, or nothing.
StringRef review(Subject &subject, Function &code, const Residual &residual,
                 const protocol::TableBytes &bytes, bool isSearch) {
  if (residual.abandoned)
    return "the evaluation does not end within its budget";
  if (bytes.empty())
    return "the launch does not fix which bytes of its tables it reads";
  if (splitsThreads(code, residual))
    return "threads would reach different copies of a barrier or warp collective";
  if (subject.code->hasFnAttribute(ir::tablesWantedName))
    return {};
  // A variant has no constant bank, so it has to beat the generic kernel, whose loops are not unrolled.
  bool usesBank = false;
  for (const Instruction &instruction : instructions(*subject.code))
    if (readsConstantBank(instruction) && subject.loops.getLoopFor(instruction.getParent())) {
      usesBank = true;
      if (residual.truncated || !subject.times->isStatic(&instruction))
        return "it would still read constant memory in a loop, and more slowly";
    }
  const auto size = count_if(instructions(code), [](const Instruction &instruction) {
    return !isa<BranchInst, CastInst, GetElementPtrInst>(instruction) &&
           !isa_and_nonnull<AllocaInst>(getLoadStorePointerOperand(&instruction));
  });
  if (!residual.steered && (residual.truncated || (!isSearch && static_cast<size_t>(size) > unsteeredLimit)))
    return "its tables are too large to gain from being code";
  if (relativeCost(code, residual, guardCost(bytes), residual.steered || usesBank || isSearch) >
      worthwhileCost)
    return "it would gain too little";
  return {};
}

/// Leaves only the blocks that do something, so that a chain of tests looks like one.
void tidy(Function &code) {
  SmallVector<AllocaInst *> slots;
  for (Instruction &instruction : code.getEntryBlock())
    if (auto *slot = dyn_cast<AllocaInst>(&instruction); slot && isAllocaPromotable(slot))
      slots.push_back(slot);
  DominatorTree dominators(code);
  PromoteMemToReg(slots, dominators);
  for (BasicBlock &block : make_early_inc_range(code))
    MergeBlockIntoPredecessor(&block);
}

void install(Function &kernel, Function &code) {
  BasicBlock *generic = &kernel.getEntryBlock();
  BasicBlock *special = &code.getEntryBlock();
  for (auto [argument, own] : zip_equal(code.args(), kernel.args()))
    argument.replaceAllUsesWith(&own);
  kernel.splice(kernel.begin(), &code);
  BasicBlock *entry = BasicBlock::Create(kernel.getContext(), "", &kernel, special);
  ir::moveAllocas(*special, *entry);
  ir::moveAllocas(*generic, *entry);
  IRBuilder<> builder(entry);
  builder.CreateCondBr(builder.CreateIsNotNull(ir::passedVariable(*kernel.getParent(), ir::tablesMatchName)),
                       special, generic, MDBuilder(kernel.getContext()).createLikelyBranchWeights());
}

/// Whether the runtime can check all that the kernel writes against the tables.
bool writesAreChecked(Function &kernel, const protocol::TableBytes &bytes,
                      FunctionAnalysisManager &analyses) {
  const Module &module = *kernel.getParent();
  const analysis::KernelWrites writes =
      analysis::findWrites(analysis::get<analysis::KernelMemory>(kernel, analyses));
  const ir::KnownFacts facts = ir::attachedFacts(module);
  const std::vector<std::string> variables = ir::attachedVariables(module);
  const bool checked = !writes.anything && all_of(writes.buffers, [&](const protocol::Place &place) {
    return facts.contains(place) && facts.at(place).access == protocol::Slot::Access::Write;
  });
  return all_of(bytes, [&](const protocol::TablePiece &piece) {
    if (piece.source.kind != protocol::TableSource::Kind::Variable)
      return checked;
    const GlobalVariable *variable = module.getNamedGlobal(variables[piece.source.variable]);
    return variable->isConstant() || (checked && writes.spares(variable));
  });
}

/// Returns why not, if it fails.
StringRef evaluate(Function &kernel, Strategy strategy, FunctionAnalysisManager &analyses) {
  Subject subject(kernel, strategy);
  ResidualPlan plan{usualBudget, {}};
  if (strategy.marksSearches)
    plan.searches = findSearches(subject);
  if (!plan.searches.empty())
    plan.budget = searchBudget;
  const ScratchFunction code = createLike(kernel);
  const Residual residual =
      buildResidual(*subject.code, subject.loops, *subject.times, subject.evaluator, plan, *code);
  const protocol::TableBytes bytes = subject.evaluator.usedBytes();
  if (const StringRef refusal = review(subject, *code, residual, bytes, !plan.searches.empty());
      !refusal.empty())
    return refusal;
  if (!writesAreChecked(kernel, bytes, analyses))
    return "it may write its tables";
  tidy(*code);
  install(kernel, *code);
  ir::attachTables(*kernel.getParent(), ir::foldedName, bytes);
  return {};
}

} // namespace

bool foldTables(Function &function, FunctionAnalysisManager &analyses) {
  if (!ir::isKernel(function) || !function.getParent()->getNamedMetadata(ir::snapshotName))
    return false;
  // Each makes fewer copies than the one before.
  constexpr Strategy strategies[] = {{true, true}, {false, true}, {false, false}};
  StringRef refusal;
  for (const Strategy strategy : strategies) {
    const StringRef reason = evaluate(function, strategy, analyses);
    if (reason.empty())
      return true;
    if (refusal.empty())
      refusal = reason;
  }
  ir::attachRefusal(*function.getParent(), {refusal.str()});
  return false;
}

} // namespace hone::tables
