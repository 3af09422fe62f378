// Before:  do { tile[t] = a[k]; sync; compute; sync; } while (++k < n);
// After:   x = a[k];
//          do { if (k + 1 < n) y = a[k + 1]; tile[t] = x; sync; compute; sync; x = y; } while (++k < n);
//
// A load moves only if it is read-only, so that nothing changes its bytes while the kernel runs. And it is
// made only if the program would have made it one trip later: the tests that lead there, the loop's among
// them, are computed ahead, and nothing in the loop can keep a thread from getting that far.

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/remarks.h"
#include "compiler/ir/tuning_facts.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

DEBUG_COUNTER(PrefetchCounter, "hone-prefetch", "Gates each load that is made a trip ahead");

namespace hone::transforms {
namespace {

/// Each holds a register throughout the loop.
constexpr uint64_t maxWords = 32;
constexpr unsigned leastTrips = 4;
constexpr unsigned maxDepth = 64;

/// A condition, and the value that it must have.
using Test = std::pair<Value *, bool>;

struct Group {
  /// From the outermost, those that lead to the loads' block.
  SmallVector<Test> tests;
  SmallVector<LoadInst *> loads;
};

/// The values of a loop that can be computed at the start of a trip, for that trip or the next.
class Foresight {
public:
  explicit Foresight(const Loop &loop) : loop_(loop) {}

  bool knows(Value *value, bool next, unsigned depth = 0) {
    if (loop_.isLoopInvariant(value))
      return true;
    if (const auto known = known_[next].find(value); known != known_[next].end())
      return known->second;
    auto *instruction = cast<Instruction>(value);
    bool result = false;
    if (const auto *phi = dyn_cast<PHINode>(instruction))
      result = phi->getParent() == loop_.getHeader() &&
               (!next || knows(phi->getIncomingValueForBlock(loop_.getLoopLatch()), false, depth + 1));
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
  DenseMap<Value *, bool> known_[2];
};

struct Plan {
  BasicBlock *preheader, *header, *latch;
  SmallPtrSet<const BasicBlock *, 16> blocks;
  Test goesOn;
  SmallVector<Group> groups;
};

/// Computes a loop's values for one trip, before a given instruction.
class Trip {
public:
  using ValueOfPhi = std::function<Value *(PHINode &)>;

  Trip(const Plan &plan, Instruction *place, ValueOfPhi valueOfPhi)
      : plan_(plan), place_(place), valueOfPhi_(std::move(valueOfPhi)) {}

  Value *compute(Value *value) {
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
  Value *passes(ArrayRef<Test> tests, Value *sofar) {
    IRBuilder<> builder(place_);
    for (const auto &[condition, wanted] : tests) {
      Value *holds = wanted ? compute(condition) : builder.CreateNot(compute(condition));
      sofar = sofar ? builder.CreateLogicalAnd(sofar, holds) : holds;
    }
    return sofar;
  }

private:
  const Plan &plan_;
  Instruction *place_;
  ValueOfPhi valueOfPhi_;
  DenseMap<Value *, Value *> made_;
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
ir::Refusal planLoop(const Loop &loop, Function &function, FunctionAnalysisManager &analyses,
                     std::vector<Plan> &plans) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  const auto hasLoads = [&](const BasicBlock *block) {
    return loops.getLoopFor(block) == &loop && any_of(*block, isReadOnlyLoad);
  };
  if (none_of(loop.blocks(), hasLoads) ||
      analysis::expectedTrips(loop, evolution, analysis::GuessedTrips::Long) < leastTrips)
    return {};
  BasicBlock *latch = loop.getLoopLatch();
  const Instruction &start = *loop.getHeader()->getTerminator();
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != latch || !endsEachTrip(loop, evolution))
    return ir::refuse(start, "a thread may leave the loop in the middle of a trip",
                      "leave it only by its condition");
  Foresight foresight(loop);
  const auto goesOn = testOfEdge(latch, loop.getHeader());
  if (!goesOn || !foresight.knows(goesOn->first, false))
    return ir::refuse(start, "the data decides whether there is another trip",
                      "count the trips before the loop");

  Plan plan{loop.getLoopPreheader(), loop.getHeader(), latch, {}, *goesOn, {}};
  plan.blocks.insert_range(loop.blocks());
  uint64_t words = 0;
  for (BasicBlock *block : make_filter_range(loop.blocks(), hasLoads)) {
    const auto tests = testsFor(block, latch, dominators, foresight);
    if (!tests)
      continue;
    Group group{*tests, {}};
    for (Instruction &load : make_filter_range(*block, isReadOnlyLoad)) {
      const uint64_t size = divideCeil(function.getDataLayout().getTypeStoreSize(load.getType()), 4);
      if (words + size <= maxWords && foresight.knows(getLoadStorePointerOperand(&load), true) &&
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

/// The loads of one group for one trip, with their condition and addresses computed.
struct Fetch {
  /// It may be an outer loop's load, and be replaced.
  WeakTrackingVH condition;
  SmallVector<LoadInst *> loads;

  Fetch(const Group &group, Trip &trip, Value *runs) : condition(trip.passes(group.tests, runs)) {
    for (LoadInst *original : group.loads) {
      auto *load = cast<LoadInst>(original->clone());
      load->setOperand(0, trip.compute(original->getPointerOperand()));
      loads.push_back(load);
    }
  }

  /// Returns the loads' values, which are poison if the condition fails.
  SmallVector<Value *> insertBefore(Instruction *place) const {
    BasicBlock *skipped = place->getParent();
    Instruction *end = condition ? SplitBlockAndInsertIfThen(condition, place->getIterator(), false) : place;
    SmallVector<Value *> values;
    for (LoadInst *load : loads) {
      load->insertBefore(end->getIterator());
      values.push_back(load);
      if (!condition)
        continue;
      PHINode *merged = PHINode::Create(load->getType(), 2, "", place->getParent()->begin());
      merged->addIncoming(load, load->getParent());
      merged->addIncoming(PoisonValue::get(load->getType()), skipped);
      values.back() = merged;
    }
    return values;
  }
};

/// One loop's rewrite. All loops' addresses are computed before any block is split or any load replaced.
class Rewrite {
public:
  explicit Rewrite(const Plan &plan)
      : plan_(plan), entry_(plan.preheader->getTerminator()), start_(&*plan.header->getFirstNonPHIIt()),
        end_(plan.latch->getTerminator()) {
    Trip first(plan, entry_, [&](PHINode &phi) { return phi.getIncomingValueForBlock(plan.preheader); });
    Trip current(plan, start_, [](PHINode &phi) { return &phi; });
    Trip next(plan, start_,
              [&](PHINode &phi) { return current.compute(phi.getIncomingValueForBlock(plan.latch)); });
    Value *goesOn = current.passes(plan.goesOn, nullptr);
    for (const Group &group : plan.groups) {
      first_.emplace_back(group, first, nullptr);
      next_.emplace_back(group, next, goesOn);
    }
  }

  void replaceLoads() const {
    for (const auto [group, first, next] : zip_equal(plan_.groups, first_, next_)) {
      for (LoadInst *load : next.loads)
        load->setMetadata(ir::prefetchedName, MDNode::get(load->getContext(), {}));
      const SmallVector<Value *> before = first.insertBefore(entry_), ahead = next.insertBefore(start_);
      for (const auto [load, firstValue, nextValue] : zip_equal(group.loads, before, ahead)) {
        PHINode *value = PHINode::Create(load->getType(), 2, "", plan_.header->begin());
        value->addIncoming(firstValue, entry_->getParent());
        value->addIncoming(nextValue, end_->getParent());
        load->replaceAllUsesWith(value);
      }
    }
  }

private:
  const Plan &plan_;
  /// Unlike blocks, these stay what they are when blocks are split.
  Instruction *entry_, *start_, *end_;
  SmallVector<Fetch> first_, next_;
};

} // namespace

ir::Refusal prefetchLoads(Function &function, StringRef, FunctionAnalysisManager &analyses) {
  protocol::Remark refusal{"no long loop has a read-only load", "",
                           "read from buffers that the kernel does not write"};
  std::vector<Plan> plans;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    refusal = planLoop(*loop, function, analyses, plans).value_or(refusal);
  if (plans.empty())
    return refusal;
  const std::vector<Rewrite> rewrites(plans.begin(), plans.end());
  for (const Rewrite &rewrite : rewrites)
    rewrite.replaceLoads();
  for (const Plan &plan : plans)
    for (const Group &group : plan.groups)
      for (LoadInst *load : group.loads)
        load->eraseFromParent();
  return {};
}

} // namespace hone::transforms
