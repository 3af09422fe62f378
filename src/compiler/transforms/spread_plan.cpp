#include "compiler/transforms/spread_plan.h"

#include "compiler/analysis/atomics.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/transforms/loop_counters.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace hone::transforms {
namespace {

constexpr size_t maxInstructions = 4000, maxPairs = 100000;
constexpr unsigned leastTrips = 8;
/// For one trip, and for all of a lane's in one round.
constexpr uint64_t maxHandedBytes = 64;
/// The copies of a trip in one round, so that four floats make one load.
constexpr unsigned maxTripsPerLane = 4, maxRoundSize = 256;

/// The operation that the phi accumulates, if no trip looks at what has been accumulated so far.
std::optional<Reduction> reductionOf(PHINode &phi, const Loop &loop) {
  const Value *result = phi.getIncomingValueForBlock(loop.getLoopLatch());
  SmallSetVector<const Value *, 8> chain;
  chain.insert(&phi);
  for (size_t next = 0; next < chain.size(); ++next)
    for (const User *user : chain[next]->users())
      if (loop.contains(cast<Instruction>(user)))
        chain.insert(user);
      else if (chain[next] != result)
        return std::nullopt;
  const auto isInChain = [&](const Value *value) { return chain.contains(value); };
  std::optional<Reduction> found;
  for (const Value *value : drop_begin(chain)) {
    const auto &step = *cast<Instruction>(value);
    if (isa<PHINode, SelectInst>(step)) {
      if (!all_of(ir::choicesOf(step), isInChain) ||
          (isa<SelectInst>(step) && isInChain(step.getOperand(0))) ||
          (isa<PHINode>(step) && step.getParent() == loop.getHeader()))
        return std::nullopt;
      continue;
    }
    const std::optional<Reduction> reduction = isa<AtomicRMWInst>(step) ? std::nullopt : Reduction::of(step);
    if (!reduction || reduction != found.value_or(*reduction) ||
        count_if(step.operand_values(), isInChain) != 1 ||
        (step.getOpcode() == Instruction::Sub && !isInChain(step.getOperand(0))))
      return std::nullopt;
    found = reduction;
  }
  return isInChain(result) ? found : std::nullopt;
}

class Planner {
public:
  Planner(Loop &loop, unsigned lanes, FunctionAnalysisManager &analyses)
      : loop_(loop), function_(*loop.getHeader()->getParent()), lanes_(lanes), analyses_(analyses),
        loops_(analyses.getResult<LoopAnalysis>(function_)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(function_)),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function_)),
        postDominators_(analyses.getResult<PostDominatorTreeAnalysis>(function_)) {
    for (BasicBlock *block : loop.blocks())
      append_range(all_, make_pointer_range(*block));
  }

  SpreadPlan run() && {
    if (!countTrips())
      return refuse("a loop's trips have no bound that is known before it", "count them in a variable");
    if (trips() < std::max(leastTrips, lanes_))
      return refuse("no loop has enough trips", "take fewer lanes");
    if (all_.size() > maxInstructions ||
        count_if(all_, std::mem_fn(&Instruction::mayWriteToMemory)) * all_.size() > maxPairs)
      return refuse("the loop is too large", "unroll less within it");
    Slicer slicer(loop_, postDominators_);
    classifyPhis();
    findScratchArrays();
    orderAccesses(slicer);
    append_range(roots_, make_filter_range(all_, [&](Instruction *one) { return mustBeInOrder(*one); }));
    ordered_ = slicer.dependantsOf(roots_);
    plan_.reductions.remove_if([&](const auto &reduction) { return ordered_.contains(reduction.first); });
    plan_.accumulating = slicer.dependantsOf(to_vector_of<Instruction *>(plan_.reductions.keys()));
    slice(slicer);
    if (handedBytes() > maxHandedBytes || !gains())
      return refuse("most of each trip waits for the trip before",
                    "compute what the trips have in common last, and write to buffers that are apart");
    const unsigned size = plan_.apart.size();
    while (loop_.isInnermost() && plan_.tripsPerLane < maxTripsPerLane &&
           2 * plan_.tripsPerLane * size <= maxRoundSize && 2 * plan_.tripsPerLane * lanes_ <= trips() &&
           2 * plan_.tripsPerLane * handedBytes() <= maxHandedBytes)
      plan_.tripsPerLane *= 2;
    return std::move(plan_);
  }

private:
  SpreadPlan refuse(const char *reason, const char *cure) const {
    return {ir::refuse(*loop_.getHeader()->getTerminator(), reason, cure)};
  }

  bool countTrips() {
    SmallVector<BasicBlock *> exits;
    loop_.getExitBlocks(exits);
    // The post-dominators must describe one trip, and not a way round an outer loop and back in.
    if (!loop_.isLoopSimplifyForm() || !loop_.isRotatedForm() || !loop_.isSafeToClone() ||
        !isa<BranchInst>(loop_.getLoopLatch()->getTerminator()) ||
        any_of(exits, [&](BasicBlock *exit) { return postDominators_.dominates(loop_.getHeader(), exit); }))
      return false;
    plan_.lastTrip = evolution_.getBackedgeTakenCount(&loop_);
    plan_.mayEndEarly = !loop_.getExitingBlock() || isa<SCEVCouldNotCompute>(plan_.lastTrip);
    if (plan_.mayEndEarly)
      plan_.lastTrip = evolution_.getSymbolicMaxBackedgeTakenCount(&loop_);
    // A cycle that is no loop has no bound for a trip that the program never makes.
    ReversePostOrderTraversal<Function *> order(&function_);
    return isKnownBefore(plan_.lastTrip, loop_, evolution_) &&
           !(plan_.mayEndEarly && containsIrreducibleCFG<const BasicBlock *>(order, loops_));
  }

  unsigned trips() const {
    const unsigned most = evolution_.getSmallConstantMaxTripCount(&loop_);
    return std::min(analysis::expectedTrips(loop_, evolution_, analysis::GuessedTrips::Long),
                    most ? most : UINT_MAX);
  }

  void classifyPhis() {
    for (PHINode &phi : loop_.getHeader()->phis())
      if (counterOf(&phi, loop_, evolution_))
        plan_.counters.insert(&phi);
      else if (const auto reduction = plan_.mayEndEarly ? std::nullopt : reductionOf(phi, loop_))
        plan_.reductions.insert({&phi, *reduction});
      else
        roots_.push_back(&phi);
  }

  /// A local array that lives for one trip, such as that of sinf's slow path, ties no trips together.
  void findScratchArrays() {

    for (Instruction *start : all_) {
      const auto *marker = dyn_cast<LifetimeIntrinsic>(start);
      if (plan_.mayEndEarly || !marker || marker->getIntrinsicID() != Intrinsic::lifetime_start ||
          !isa<AllocaInst>(marker->getArgOperand(0)))
        continue;
      Value *array = marker->getArgOperand(0);
      SmallSetVector<Value *, 16> reached;
      reached.insert(array);
      bool isScratch = true;
      for (size_t next = 0; next < reached.size(); ++next)
        for (const Use &use : reached[next]->getType()->isPointerTy() && !isa<LoadInst>(reached[next])
                                  ? reached[next]->uses()
                                  : iterator_range(Value::use_iterator(), Value::use_iterator())) {
          auto *user = cast<Instruction>(use.getUser());
          reached.insert(user);
          isScratch &= user->mayReadOrWriteMemory()
                           ? loop_.contains(user) && (user == start || dominators_.dominates(start, user)) &&
                                 (user->isLifetimeStartOrEnd() || isa<LoadInst>(user) ||
                                  (isa<StoreInst>(user) && use.getOperandNo() == 1))
                           : user->getType()->isPointerTy() && getUnderlyingObjectAggressive(user) == array;
        }
      if (isScratch)
        scratch_.insert_range(reached);
    }
  }

  /// Whether they touch the same bytes at most within one trip.
  bool stepApart(Instruction &first, Instruction &second) const {
    const auto sizeOf = [](Instruction &access) {
      return static_cast<int64_t>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
    };
    const auto addressOf = [&](Instruction &access) {
      return isa<LoadInst, StoreInst>(access) && canHandOver(access, getLoadStoreType(&access))
                 ? counterOf(getLoadStorePointerOperand(&access), loop_, evolution_)
                 : nullptr;
    };
    const SCEVAddRecExpr *left = addressOf(first), *right = addressOf(second);
    if (!left || !right || left->getType() != right->getType())
      return false;
    const std::optional<APInt> distance = evolution_.computeConstantDifference(left, right);
    const auto *step = dyn_cast<SCEVConstant>(left->getOperand(1));
    return distance && step && distance->isSignedIntN(32) &&
           step->getAPInt().abs().uge(std::abs(distance->getSExtValue()) +
                                      std::max(sizeOf(first), sizeOf(second)));
  }

  void orderAccesses(Slicer &slicer) {
    AAResults &aliases = analyses_.getResult<AAManager>(function_);
    for (Instruction *write : make_filter_range(all_, std::mem_fn(&Instruction::mayWriteToMemory)))
      for (Instruction *other : all_) {
        if (other->hasMetadata(LLVMContext::MD_invariant_load) || analysis::commute(*write, *other) ||
            scratch_.contains(write) != scratch_.contains(other) || !mayConflict(*write, *other, aliases))
          continue;
        const bool isWithinTrip = !scratch_.contains(write) && stepApart(*write, *other);
        slicer.addDependence(*write, *other);
        // A load may go ahead of a store that follows it anyway.
        if (!isWithinTrip || !isa<LoadInst>(other) || !dominators_.dominates(other, write))
          slicer.addDependence(*other, *write);
        if (!isWithinTrip && !scratch_.contains(write))
          roots_.push_back(write);
      }
  }

  bool mustBeInOrder(Instruction &instruction) const {
    if (scratch_.contains(&instruction) || isa<AssumeInst, PHINode>(instruction))
      return false;
    if (plan_.mayEndEarly)
      return !isSafeAhead(instruction);
    if (!isa<LoadInst, StoreInst, AtomicRMWInst>(instruction))
      return instruction.mayHaveSideEffects() || instruction.mayReadFromMemory();
    // Each lane has a copy of the thread's local arrays.
    const analysis::MemoryAccess access = analysis::accessesOf(instruction).front();
    return access.writes && analysis::mayBeIn(access, ir::localSpace);
  }

  /// Whether it can neither fault nor hang in a trip that the program never makes.
  bool isSafeAhead(Instruction &instruction) const {
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      return bufferOf(*load).has_value();
    if (!instruction.isTerminator())
      return isSafeToSpeculativelyExecuteWithVariableReplaced(&instruction);
    const Loop *inner = loops_.getLoopFor(instruction.getParent());
    if (inner == &loop_ || !inner->isLoopLatch(instruction.getParent()))
      return true;
    const SCEV *count = evolution_.getSymbolicMaxBackedgeTakenCount(inner);
    return !isa<SCEVCouldNotCompute>(count) && evolution_.isLoopInvariant(count, &loop_);
  }

  bool canHandOver(const Instruction &place, const Type *type) const {
    return loops_.getLoopFor(place.getParent()) == &loop_ && type->isSingleValueType();
  }

  /// Whether it takes no more than a few instructions to compute from the trip's number.
  bool isCheap(Instruction &instruction) const {
    const auto follows = [&](Value *value) {
      return loop_.isLoopInvariant(value) || counterOf(value, loop_, evolution_);
    };
    return !isa<PHINode>(instruction) &&
           (isa<ICmpInst>(instruction) ? all_of(instruction.operand_values(), follows)
                                       : follows(&instruction));
  }

  bool isCounter(Instruction &instruction) const {
    return isa<PHINode>(instruction) && plan_.counters.contains(cast<PHINode>(&instruction));
  }

  void slice(const Slicer &slicer) {
    SmallVector<Instruction *> apart, inOrder;
    for (Instruction *instruction : all_) {
      if (instruction->mayHaveSideEffects() && !scratch_.contains(instruction) &&
          !isa<AssumeInst>(instruction))
        (ordered_.contains(instruction) ? inOrder : apart).push_back(instruction);
      else if (any_of(plan_.reductions.keys(), [&](PHINode *phi) {
                 return phi->getIncomingValueForBlock(loop_.getLoopLatch()) == instruction;
               }))
        apart.push_back(instruction);
      else if (any_of(instruction->users(),
                      [&](User *user) { return !loop_.contains(cast<Instruction>(user)); }) ||
               (plan_.mayEndEarly && instruction->isTerminator() &&
                loop_.isLoopExiting(instruction->getParent())))
        inOrder.push_back(instruction);
    }
    plan_.inOrder = slicer.sliceOf(inOrder, [&](Instruction &instruction) {
      if (isCounter(instruction))
        return true;
      if (ordered_.contains(&instruction) || !canHandOver(instruction, instruction.getType()) ||
          isCheap(instruction) || (scratch_.contains(&instruction) && !isa<LoadInst>(instruction)))
        return false;
      plan_.handedOver.insert(&instruction);
      return true;
    });
    append_range(apart, plan_.handedOver);
    plan_.apart = slicer.sliceOf(apart, [&](Instruction &instruction) { return isCounter(instruction); });
  }

  uint64_t handedBytes() const {
    uint64_t bytes = 0;
    for (const Instruction *value : plan_.handedOver)
      bytes += function_.getDataLayout().getTypeAllocSize(value->getType());
    return bytes;
  }

  /// A lone warp waits for its loads, so they count more than their one instruction.
  double costOf(ArrayRef<Instruction *> instructions) const {
    constexpr double costOfLoad = 8;
    const auto runsOf = [&](const BasicBlock &block) {
      return analysis::expectedRuns(block, loops_, evolution_, analysis::GuessedTrips::Typical);
    };
    double cost = 0;
    for (const Instruction *instruction : instructions)
      cost += (isa<LoadInst>(instruction) ? costOfLoad : analysis::issueCost(*instruction)) *
              runsOf(*instruction->getParent());
    return cost / runsOf(*loop_.getHeader());
  }

  bool gains() const {
    constexpr double noticeable = 0.7;
    const double inOrder = costOf(plan_.inOrder.getArrayRef()) + static_cast<double>(plan_.handedOver.size());
    return !plan_.apart.empty() &&
           costOf(plan_.apart.getArrayRef()) / lanes_ + inOrder < noticeable * costOf(all_);
  }

  Loop &loop_;
  Function &function_;
  const unsigned lanes_;
  FunctionAnalysisManager &analyses_;
  const LoopInfo &loops_;
  ScalarEvolution &evolution_;
  const DominatorTree &dominators_;
  const PostDominatorTree &postDominators_;
  SmallVector<Instruction *> all_;
  /// The addresses, accesses and lifetimes of the local arrays that live for one trip.
  SmallPtrSet<const Value *, 16> scratch_;
  /// What ties a trip to the one before, and all that depends on that.
  SmallVector<Instruction *> roots_;
  LoopSlice ordered_;
  SpreadPlan plan_;
};

} // namespace

SpreadPlan planSpreading(Loop &loop, unsigned lanes, FunctionAnalysisManager &analyses) {
  return Planner(loop, lanes, analyses).run();
}

std::optional<BoundedBuffer> bufferOf(LoadInst &load) {
  const analysis::MemoryAccess access = analysis::accessesOf(load).front();
  if (access.roots.size() != 1 || access.mayBeAnywhere || !load.hasMetadata(LLVMContext::MD_invariant_load))
    return std::nullopt;
  const auto &[pointer, place] = access.roots.front();
  const protocol::Extent extent = ir::attachedExtent(*load.getModule(), place);
  const int64_t begin = extent.limits.empty() ? extent.begin : std::max(extent.begin, extent.limitBegin);
  constexpr size_t maxLimits = 4;
  if (begin < 0 || extent.limits.size() > maxLimits || extent.empty() ||
      (extent.limits.empty() && extent.end == protocol::Extent::highest))
    return std::nullopt;
  protocol::Formula end = extent.limits.empty() ? extent.end : 0;
  // As differences stop at 0, this is the largest.
  for (const protocol::Formula &limit : extent.limits)
    end = end + (limit - end);
  return BoundedBuffer{pointer, place, static_cast<uint64_t>(begin), minimum(end, extent.end)};
}

} // namespace hone::transforms
