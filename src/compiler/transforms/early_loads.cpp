#include "compiler/transforms/early_loads.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/DebugCounter.h>

using namespace llvm;

DEBUG_COUNTER(PrefetchCounter, "hone-prefetch", "Gates each load that is made a trip ahead");

namespace hone::transforms {
namespace {

constexpr unsigned maxDepth = 64;

/// The values of a loop that can be computed at the start of a trip, for that trip or a later one.
class Foresight {
public:
  Foresight(const Loop &loop, const Foreseeable &foreseeable) : loop_(loop), foreseeable_(foreseeable) {}

  bool knows(Value *value, bool next, unsigned depth = 0) {
    if (loop_.isLoopInvariant(value))
      return true;
    if (const auto known = known_[next].find(value); known != known_[next].end())
      return known->second;
    auto *instruction = cast<Instruction>(value);
    bool result = false;
    if (auto *phi = dyn_cast<PHINode>(instruction))
      result = phi->getParent() == loop_.getHeader() &&
               (!next || (foreseeable_.knowsPhi ? foreseeable_.knowsPhi(loop_, *phi)
                                                : knows(phi->getIncomingValueForBlock(loop_.getLoopLatch()),
                                                        false, depth + 1)));
    else
      result =
          depth < maxDepth && !instruction->mayReadOrWriteMemory() &&
          !(isa<CallBase>(instruction) && cast<CallBase>(instruction)->isConvergent()) &&
          isSafeToSpeculativelyExecuteWithVariableReplaced(instruction) &&
          all_of(
              instruction->operand_values(), [&](Value *operand) { return knows(operand, next, depth + 1); });
    return known_[next][value] = result;
  }

private:
  const Loop &loop_;
  const Foreseeable &foreseeable_;
  DenseMap<Value *, bool> known_[2];
};

/// Barriers and collectives end too, unless the kernel hangs anyway.
bool ends(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return isGuaranteedToTransferExecutionToSuccessor(&instruction) ||
         (intrinsic && any_of(std::array{"llvm.nvvm.barrier.cta", "llvm.nvvm.bar.warp", "llvm.nvvm.shfl",
                                         "llvm.nvvm.vote", "llvm.nvvm.wmma", "llvm.nvvm.mma"},
                              [&](StringRef family) {
                                return intrinsic->getCalledFunction()->getName().starts_with(family);
                              }));
}

bool endsEachTrip(const Loop &loop, ScalarEvolution &evolution) {
  return all_of(loop.blocks(), [](const BasicBlock *block) { return all_of(*block, ends); }) &&
         all_of(drop_begin(loop.getLoopsInPreorder()), [&](const Loop *inner) {
           return isMustProgress(inner) || evolution.hasLoopInvariantBackedgeTakenCount(inner);
         });
}

std::optional<Test> testOfEdge(BasicBlock *from, const BasicBlock *to) {
  auto *branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
  if (!branch)
    return std::nullopt;
  return branch->isConditional() ? Test{branch->getCondition(), branch->getSuccessor(0) == to}
                                 : Test{ConstantInt::getTrue(from->getContext()), true};
}

/// What decides whether the next trip runs the block. Nothing if that is not known a trip ahead.
std::optional<SmallVector<Test>> testsFor(BasicBlock *block, const BasicBlock *latch,
                                          const DominatorTree &dominators, Foresight &foresight) {
  SmallVector<Test> tests;
  for (; !dominators.dominates(block, latch); block = block->getSinglePredecessor()) {
    const auto test = testOfEdge(block->getSinglePredecessor(), block);
    if (!test || !foresight.knows(test->first, true))
      return std::nullopt;
    tests.insert(tests.begin(), *test);
  }
  return tests;
}

bool isReadOnlyLoad(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  return load && load->isSimple() && load->hasMetadata(LLVMContext::MD_invariant_load) &&
         !analysis::isOutOfReach(getUnderlyingObject(load->getPointerOperand()));
}

/// Returns why not, if it adds no plan.
ir::Refusal planLoop(const Loop &loop, const Foreseeable &foreseeable, Function &function,
                     FunctionAnalysisManager &analyses, std::vector<EarlyLoads> &plans) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const auto hasLoads = [&](const BasicBlock *block) {
    return loops.getLoopFor(block) == &loop && any_of(*block, isReadOnlyLoad);
  };
  if (none_of(loop.blocks(), hasLoads) ||
      analysis::expectedTrips(loop, evolution, analysis::GuessedTrips::Long) < foreseeable.leastTrips)
    return {};
  BasicBlock *latch = loop.getLoopLatch();
  const Instruction &start = *loop.getHeader()->getTerminator();
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != latch || !endsEachTrip(loop, evolution))
    return ir::refuse(start, "a thread may leave the loop in the middle of a trip",
                      "leave it only by its condition");
  Foresight foresight(loop, foreseeable);
  const auto goesOn = testOfEdge(latch, loop.getHeader());
  if (!goesOn || !foresight.knows(goesOn->first, false))
    return ir::refuse(start, "the data decides whether there is another trip",
                      "count the trips before the loop");

  EarlyLoads plan{&loop, loop.getLoopPreheader(), loop.getHeader(), latch, {}, *goesOn, {}};
  plan.blocks.insert_range(loop.blocks());
  uint64_t words = 0;
  for (BasicBlock *block : make_filter_range(loop.blocks(), hasLoads)) {
    const auto tests = testsFor(block, latch, dominators, foresight);
    if (!tests)
      continue;
    EarlyLoads::Group group{*tests, {}};
    for (Instruction &load : make_filter_range(*block, isReadOnlyLoad)) {
      const uint64_t size = divideCeil(function.getDataLayout().getTypeStoreSize(load.getType()), 4);
      if (words + size <= foreseeable.maxWords &&
          (!foreseeable.takes || foreseeable.takes(cast<LoadInst>(load))) &&
          foresight.knows(getLoadStorePointerOperand(&load), true) &&
          DebugCounter::shouldExecute(PrefetchCounter)) {
        words += size;
        group.loads.push_back(cast<LoadInst>(&load));
      }
    }
    if (!group.loads.empty())
      plan.groups.push_back(std::move(group));
  }
  if (plan.groups.empty())
    return ir::refuse(start, "the data decides what the next trip loads", "index by the loop's counter");
  plans.push_back(std::move(plan));
  return {};
}

} // namespace

Value *Trip::compute(Value *value) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || !plan_.blocks.contains(instruction->getParent()))
    return value;
  if (auto *phi = dyn_cast<PHINode>(instruction))
    return valueOfPhi_(*phi);
  if (Value *made = made_.lookup(value))
    return made;
  Instruction *copy = instruction->clone();
  copy->dropUBImplyingAttrsAndMetadata();
  for (Use &operand : copy->operands())
    operand.set(compute(operand));
  copy->insertBefore(place_->getIterator());
  return made_[value] = copy;
}

/// A later test may be poison where an earlier one fails.
Value *Trip::passes(ArrayRef<Test> tests, Value *sofar) {
  IRBuilder<> builder(place_);
  for (const auto &[condition, wanted] : tests) {
    Value *holds = wanted ? compute(condition) : builder.CreateNot(compute(condition));
    sofar = sofar ? builder.CreateLogicalAnd(sofar, holds) : holds;
  }
  return sofar;
}

ir::Refusal findEarlyLoads(Function &kernel, const Foreseeable &foreseeable,
                           FunctionAnalysisManager &analyses, std::vector<EarlyLoads> &found) {
  protocol::Remark refusal{"no long loop has a read-only load", "",
                           "read from buffers that the kernel does not write"};
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(kernel).getLoopsInPreorder())
    refusal = planLoop(*loop, foreseeable, kernel, analyses, found).value_or(refusal);
  return found.empty() ? refusal : ir::Refusal();
}

} // namespace hone::transforms
