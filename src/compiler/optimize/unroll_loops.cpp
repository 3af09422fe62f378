// Decides how far to unroll, and has LLVM do it. LLVM's own thresholds are made for CPUs and take each sealed
// operation for a call. On a GPU, unrolling turns indices into immediate offsets, puts loads in flight
// together, lets neighbouring ones merge, and moves local arrays and struct parameters into registers.

#include "compiler/analysis/cost.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/aliasing_hints.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/optimize/strided_loops.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

DEBUG_COUNTER(UnrollCounter, "hone-unroll", "Gates each unrolled loop");

namespace hone::optimize {
namespace {

// Sizes are in IR instructions, after unrolling.
constexpr uint64_t fullBudget = 512;
constexpr uint64_t arrayBudget = 2048;
constexpr uint64_t pragmaBudget = 4096;
constexpr uint64_t functionBudget = 8192;
/// The budget of a whole function for the loops whose source gives both the pragma and the count. Register
/// tiles rely on such unrolling to share their loads, and nvcc obeys at any size.
constexpr uint64_t pragmaLoopBudget = 1 << 17;
constexpr const char *pragmaMark = "hone.loop.pragma";
constexpr uint64_t partialBudget = 256;
constexpr uint64_t remainderBudget = 128;
constexpr uint64_t maxConvergentSize = 32;
constexpr uint64_t maxShortBody = 16;
constexpr unsigned maxWordsInFlight = 48;
/// The most copies of a loop that has only an upper bound, and so keeps a test in each.
constexpr unsigned maxBoundedCopies = 4;

/// The round of a loop whose count is unknown. A long loop has a larger one first.
constexpr unsigned usualCount = 4;

struct Body {
  uint64_t size = 0;
  unsigned loads = 0;
  /// Registers that the loads fill.
  uint64_t loadedWords = 0;
  bool indexesArray = false;
  bool convergent = false;
  bool calls = false;
};

/// CUB writes its loads as inline PTX.
bool isLoad(const Instruction &instruction) {
  using enum ptx::Effect;
  const ptx::Effects effects = ir::inlinePtxEffects(instruction);
  return isa<LoadInst>(instruction) || (effects.has(ReadsMemory | ReadsTexture) &&
                                        !effects.has(Asynchronous) && !instruction.getType()->isVoidTy());
}

Body measure(const Loop &loop) {
  Body body;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      body.size += analysis::codeSize(instruction);
      if (isLoad(instruction)) {
        body.loads += 1;
        body.loadedWords +=
            divideCeil(instruction.getDataLayout().getTypeStoreSize(instruction.getType()), 4);
      }
      if (const Value *pointer = getLoadStorePointerOperand(&instruction);
          pointer && !loop.isLoopInvariant(pointer)) {
        const Value *object = getUnderlyingObjectAggressive(pointer);
        const auto *argument = dyn_cast<Argument>(object);
        body.indexesArray |= isa<AllocaInst>(object) || (argument && argument->hasByValAttr());
      }
      if (const auto *call = dyn_cast<CallBase>(&instruction)) {
        body.convergent |= call->isConvergent();
        body.calls |= analysis::callsFunction(instruction);
      }
    }
  return body;
}

bool isForbidden(const Loop &loop) {
  return (hasUnrollTransformation(&loop) & TM_Disable) || !loop.isLoopSimplifyForm() || !loop.isSafeToClone();
}

unsigned pragmaCount(const Loop &loop) {
  return getOptionalIntLoopAttribute(&loop, "llvm.loop.unroll.count").value_or(0);
}

class Unroller {
public:
  Unroller(Function &function, FunctionAnalysisManager &analyses)
      : loops(analyses.getResult<LoopAnalysis>(function)),
        evolution(analyses.getResult<ScalarEvolutionAnalysis>(function)),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        assumptions_(analyses.getResult<AssumptionAnalysis>(function)),
        costs_(analyses.getResult<TargetIRAnalysis>(function)), remarks_(&function) {
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end())) {
      changed |= simplifyLoop(loop, &dominators_, &loops, &evolution, &assumptions_, nullptr, false);
    }
    for (Loop *loop : loops)
      changed |= formLCSSARecursively(*loop, dominators_, &loops, &evolution);
  }

  /// Makes `count` copies of the loop's body. With `remainder`, a second loop takes the iterations that do
  /// not fill a round.
  bool unroll(Loop &loop, unsigned count, bool remainder) {
    if (!DebugCounter::shouldExecute(UnrollCounter))
      return false;
    const UnrollLoopOptions options{.Count = count,
                                    .Force = !remainder,
                                    .Runtime = remainder,
                                    .AllowExpensiveTripCount = false,
                                    .UnrollRemainder =
                                        count <= usualCount && measure(loop).size * count <= remainderBudget,
                                    .ForgetAllSCEV = false,
                                    .SCEVExpansionBudget = 16};
    const unsigned expected = analysis::expectedTrips(loop, evolution, analysis::GuessedTrips::Long);
    Loop *rest = nullptr;
    const LoopUnrollResult result = UnrollLoop(&loop, options, &loops, &evolution, &dominators_,
                                               &assumptions_, &costs_, &remarks_, true, &rest);
    // The mark becomes .pragma "nounroll", or ptxas would unroll the loop again.
    if (result == LoopUnrollResult::PartiallyUnrolled) {
      loop.setLoopAlreadyUnrolled();
      analysis::expectTrips(loop, std::max(expected / count, 1U));
    }
    changed |= result != LoopUnrollResult::Unmodified;
    if (rest && !rest->isInvalid()) {
      analysis::expectTrips(*rest, count / 2);
      if (const unsigned trips = evolution.getSmallConstantTripCount(rest))
        unroll(*rest, trips, false);
      else if (count > usualCount)
        unroll(*rest, usualCount, true);
    }
    return result != LoopUnrollResult::Unmodified;
  }

  LoopInfo &loops;
  ScalarEvolution &evolution;
  bool changed = false;

private:
  DominatorTree &dominators_;
  AssumptionCache &assumptions_;
  const TargetTransformInfo &costs_;
  OptimizationRemarkEmitter remarks_;
};

/// How many copies replace the loop, or 0 to keep it.
unsigned fullCount(const Loop &loop, ScalarEvolution &evolution, uint64_t functionSize) {
  const unsigned bound = evolution.getSmallConstantMaxTripCount(&loop);
  const bool exact = evolution.getSmallConstantTripCount(&loop) != 0;
  if (bound == 0 || (pragmaCount(loop) && pragmaCount(loop) < bound))
    return 0;
  const Body body = measure(loop);
  const uint64_t size = body.size * bound;
  if (exact && getBooleanLoopAttribute(&loop, pragmaMark) && functionSize + size <= pragmaLoopBudget)
    return bound;
  // The larger a function is, the more an array on its stack costs.
  if (bound > 1 && functionSize + size > (exact && body.indexesArray ? pragmaLoopBudget : functionBudget))
    return 0;
  if (bound == 1 || (exact && (hasUnrollTransformation(&loop) & TM_Enable) && size <= pragmaBudget))
    return bound;
  if (body.indexesArray)
    return size <= arrayBudget && (exact || bound <= 32) ? bound : 0;
  return loop.isInnermost() && size <= fullBudget && (exact || bound <= maxBoundedCopies) ? bound : 0;
}

/// The size of each copy of the body but the first. In those, counters and addresses that grow by a constant
/// turn into immediates.
uint64_t sizeOfCopy(const Loop &loop, ScalarEvolution &evolution) {
  uint64_t size = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      const auto *steps = evolution.isSCEVable(instruction.getType())
                              ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&instruction))
                              : nullptr;
      if (!steps || !isa<SCEVConstant>(steps->getStepRecurrence(evolution)))
        size += analysis::codeSize(instruction);
    }
  return size;
}

enum class Count : uint8_t {
  Shared,
  /// It follows from the thread's index, so that neighbours have nearly the same.
  ByIndex,
  ByData
};

Count kindOfCount(const Loop &loop, ScalarEvolution &evolution) {
  const SCEV *count = evolution.getBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(count))
    return Count::ByData;
  const auto hasPart = [&](function_ref<bool(const Value *)> holds) {
    return SCEVExprContains(count, [&](const SCEV *part) {
      return isa<SCEVUnknown>(part) && holds(cast<SCEVUnknown>(part)->getValue());
    });
  };
  const auto varies = [](const Value *value) {
    return analysis::mayVaryByThread(value, /*acrossCalls=*/false);
  };
  return hasPart(analysis::isErratic) ? Count::ByData : hasPart(varies) ? Count::ByIndex : Count::Shared;
}

/// So it does if its step is not a constant.
bool countTakesDivision(const Loop &loop, ScalarEvolution &evolution) {
  const SCEV *count = evolution.getBackedgeTakenCount(&loop);
  return !isa<SCEVCouldNotCompute>(count) && SCEVExprContains(count, [](const SCEV *part) {
    return isa<SCEVUDivExpr>(part) && !isa<SCEVConstant>(cast<SCEVUDivExpr>(part)->getRHS());
  });
}

/// Whether the loads of several iterations can be in flight together, and are much of its work.
bool overlapsLoads(const Loop &loop, const Body &body) {
  constexpr uint64_t sizeAround = 24, sizePerLoad = 8;
  return body.loads > 0 && loop.getNumBlocks() == 1 && !body.convergent &&
         body.size <= sizeAround + sizePerLoad * body.loads;
}

/// How many trips of the loop make one round, or less than 2 to leave it. `scale` multiplies all limits.
unsigned partialCount(const Loop &loop, const Body &body, ScalarEvolution &evolution, unsigned scale) {
  if (const unsigned asked = pragmaCount(loop))
    return body.size * asked <= pragmaBudget ? asked : 0;
  if (!loop.isInnermost() || body.calls || !loop.getExitingBlock() || countTakesDivision(loop, evolution))
    return 0;
  // Nothing overlaps across a barrier, so copies would only cost registers.
  if (body.convergent && body.size > maxConvergentSize)
    return 0;
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  const Count kind = kindOfCount(loop, evolution);
  // Lanes with different counts would wait for each other in the loop, and again in its remainder.
  if (!trips && kind != Count::Shared && !overlapsLoads(loop, body))
    return 0;
  // Loops deep in a nest tend to be short, and would pay for the test of a round that they never fill.
  const bool mayBeLong =
      kind != Count::ByData && loop.getNumBlocks() == 1 && (loop.isOutermost() || body.loads == 0);
  const uint64_t size = sizeOfCopy(loop, evolution);
  unsigned count = scale * (trips ? 32 : mayBeLong ? 16 : usualCount);
  // A round that only the longest run fills would keep the test of each trip.
  if (const unsigned most = evolution.getSmallConstantMaxTripCount(&loop); !trips && most && most <= count)
    count = std::min(count, usualCount);
  // Each load in flight holds registers.
  while (count > 1 && (count * size > scale * partialBudget ||
                       count * body.loadedWords > scale * maxWordsInFlight || (trips && count > trips)))
    count /= 2;
  // With a known count, a round that divides it leaves no remainder.
  for (unsigned even = count * 3 / 2; trips && count > 1 && even > count / 2 + 1; --even)
    if (trips % count != 0 && trips % even == 0)
      return even;
  return count;
}

/// Rounds of a loop over the grid pay only by the loads from global memory that they have in flight together.
bool gainsByRounds(const Loop &loop, const Body &body) {
  bool loads = false, stores = false, readsWritable = false;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      const auto *load = dyn_cast<LoadInst>(&instruction);
      const Value *pointer = getLoadStorePointerOperand(&instruction);
      if (pointer && analysis::isOutOfReach(getUnderlyingObjectAggressive(pointer)))
        continue;
      loads |= isLoad(instruction);
      readsWritable |= isLoad(instruction) && !(load && ir::isDeclaredReadOnly(*load));
      stores |= instruction.mayWriteToMemory() && !isAssumeLikeIntrinsic(&instruction);
    }
  return loop.isInnermost() && loads && !(stores && readsWritable) && !body.convergent && !body.calls &&
         usualCount * body.size <= partialBudget && usualCount * body.loadedWords <= maxWordsInFlight;
}

} // namespace

bool markPragmaLoops(Function &function, FunctionAnalysisManager &analyses) {
  bool changed = false;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if ((hasUnrollTransformation(loop) & TM_Enable) &&
        analyses.getResult<ScalarEvolutionAnalysis>(function).getSmallConstantTripCount(loop)) {
      addStringMetadataToLoop(loop, pragmaMark, 1);
      changed = true;
    }
  return changed;
}

bool unrollFully(Function &function, FunctionAnalysisManager &analyses) {
  Unroller unroller(function, analyses);
  const auto nest = unroller.loops.getLoopsInPreorder();
  // Children come before their parents, which see what they have grown to.
  for (Loop *loop : reverse(nest))
    if (!isForbidden(*loop))
      if (const unsigned count = fullCount(*loop, unroller.evolution, function.getInstructionCount()))
        unroller.unroll(*loop, count, false);
  return unroller.changed;
}

bool unrollPartly(Function &function, FunctionAnalysisManager &analyses) {
  const ir::Unrolling unrolling = ir::attachedUnrolling(*function.getParent());
  Unroller unroller(function, analyses);
  const auto nest = unroller.loops.getLoopsInPreorder();
  for (Loop *loop : reverse(nest)) {
    if (isForbidden(*loop))
      continue;
    const Body body = measure(*loop);
    unsigned count = partialCount(*loop, body, unroller.evolution, unrolling == ir::Unrolling::More ? 2 : 1);
    if (unrolling == ir::Unrolling::Less && count > 1 && !pragmaCount(*loop)) {
      count = bit_floor(count) / 4;
      if (count < 2) {
        // Without this mark, ptxas would unroll the loop.
        loop->setLoopAlreadyUnrolled();
        unroller.changed = true;
      }
    }
    if (count < 2)
      continue;
    // A remainder loop would split the threads that must meet at a barrier or shuffle.
    const bool remainder = unroller.evolution.getSmallConstantTripMultiple(loop) % count != 0;
    if (!remainder || !body.convergent)
      unroller.unroll(*loop, count, remainder);
  }
  return unroller.changed;
}

bool unrollStrided(Function &function, FunctionAnalysisManager &analyses) {
  const Unroller unroller(function, analyses);
  SmallVector<StridedLoop> strided;
  for (Loop *loop : unroller.loops.getLoopsInPreorder())
    if (!isForbidden(*loop) && gainsByRounds(*loop, measure(*loop)))
      if (const std::optional<StridedLoop> found = StridedLoop::match(*loop))
        strided.push_back(*found);
  for (const StridedLoop &found : strided) {
    found.loop->setLoopAlreadyUnrolled();
    found.addRounds(measure(*found.loop).size <= maxShortBody ? 2 * usualCount : usualCount);
  }
  return unroller.changed || !strided.empty();
}

} // namespace hone::optimize
