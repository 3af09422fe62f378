#include "compiler/workload/typical_runs.h"

#include "compiler/analysis/cost.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace hone::workload {
namespace {

using schedule::warpSize;
using Coordinates = std::array<uint64_t, 3>;

constexpr uint64_t sampledBlocks = 4, sampledWarps = 3;
/// A loop that cannot make more trips may be unrolled away in some forms.
constexpr unsigned longestBounded = 256;
/// For a loop of unknown length around another, so that a nest of guesses stays plausible.
constexpr double guessedOuterTrips = 4;

Coordinates coordinatesOf(uint64_t index, const Coordinates &sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
}

/// What follows from one thread's indices.
class Thread : public SCEVRewriteVisitor<Thread> {
public:
  Thread(ScalarEvolution &evolution, const Launch &launch, const Coordinates &block,
         const Coordinates &thread)
      : SCEVRewriteVisitor(evolution), launch_(launch), block_(block), thread_(thread) {}

  /// The blocks that it may come to.
  df_iterator_default_set<BasicBlock *> reach(Function &kernel) {
    df_iterator_default_set<BasicBlock *> reached;
    for (SmallVector<BasicBlock *> open{&kernel.front()}; !open.empty();) {
      BasicBlock *block = open.pop_back_val();
      if (!reached.insert(block).second)
        continue;
      if (BasicBlock *only = onlySuccessorOf(*block))
        open.push_back(only);
      else
        append_range(open, successors(block));
    }
    return reached;
  }

  double tripsOf(const Loop &loop) {
    if (getBooleanLoopAttribute(&loop, ir::coldLoopName))
      return 0;
    if (const auto blocks = getOptionalIntLoopAttribute(&loop, ir::blocksInTurnName)) {
      // The tests of the program's block indices cannot be followed through it.
      guessed.insert(&loop);
      return *blocks / static_cast<double>(product_of(launch_.grid));
    }
    if (const std::optional<double> trips = knownTripsOf(loop))
      return *trips;
    guessed.insert(&loop);
    const bool hasGuessInside = any_of(drop_begin(loop.getLoopsInPreorder()), [&](const Loop *inner) {
      return SE.getSmallConstantMaxTripCount(inner) - 1 >= longestBounded &&
             !isa<SCEVConstant>(SE.getBackedgeTakenCount(inner));
    });
    const double guess =
        hasGuessInside ? guessedOuterTrips : analysis::expectedTrips(loop, SE, analysis::GuessedTrips::Long);
    const unsigned most = SE.getSmallConstantMaxTripCount(&loop);
    return most > 0 ? std::min<double>(most, guess) : guess;
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how LLVM's visitor is extended.
  const SCEV *visitUnknown(const SCEVUnknown *leaf) {
    auto *value = dyn_cast_or_null<ConstantInt>(valueOf(leaf->getValue()));
    return value ? SE.getConstant(value) : leaf;
  }

  /// An inner loop's count may depend on an outer counter, which is taken in its middle.
  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *counter) {
    const auto middle = static_cast<uint64_t>(tripsOf(*counter->getLoop()) / 2);
    return visit(counter->evaluateAtIteration(
        SE.getConstant(SE.getEffectiveSCEVType(counter->getType()), middle, false), SE));
  }

  /// The count of an unrolled loop that the thread does not enter is the quotient of a negative number.
  const SCEV *visitUDivExpr(const SCEVUDivExpr *quotient) {
    const SCEV *dividend = visit(quotient->getLHS());
    const auto *known = dyn_cast<SCEVConstant>(dividend);
    return known && known->getAPInt().isNegative() ? SE.getMinusOne(known->getType())
                                                   : SE.getUDivExpr(dividend, visit(quotient->getRHS()));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  SmallPtrSet<const Loop *, 4> guessed;

private:
  std::optional<double> knownTripsOf(const Loop &loop) {
    const auto *count = dyn_cast<SCEVConstant>(visit(SE.getBackedgeTakenCount(&loop)));
    if (!count)
      return std::nullopt;
    // That of a loop which the thread does not enter may have wrapped.
    const APInt &taken = count->getAPInt();
    return taken.getActiveBits() > 31 ? 0 : static_cast<double>(taken.getZExtValue()) + 1;
  }

  BasicBlock *onlySuccessorOf(BasicBlock &block) {
    constexpr uint64_t odds = 1000;
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || branch->isUnconditional())
      return nullptr;
    if (uint64_t first = 0, second = 0; extractBranchWeights(*branch, first, second) &&
                                        std::min(first, second) * odds < std::max(first, second))
      return branch->getSuccessor(first < second);
    const auto *condition = dyn_cast_or_null<ConstantInt>(valueOf(branch->getCondition()));
    return condition ? branch->getSuccessor(condition->isZero()) : nullptr;
  }

  /// Null if it depends on anything else.
  Constant *valueOf(Value *value, unsigned depth = 0) {
    constexpr unsigned deepest = 64;
    if (ConstantInt *argument = launch_.argumentAt(value))
      return argument;
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return dyn_cast<Constant>(value);
    if (const auto shape = ir::shapeReadOf(instruction)) {
      const bool ofGrid = shape->place.source == protocol::Place::Source::Grid;
      const Coordinates &all =
          shape->isIndex ? (ofGrid ? block_ : thread_) : (ofGrid ? launch_.grid : launch_.block);
      return ConstantInt::get(instruction->getType(), all[shape->place.index]);
    }
    if (isa<PHINode, LoadInst>(instruction) || instruction->mayHaveSideEffects() || depth == deepest)
      return nullptr;
    if (const auto [known, isNew] = values_.try_emplace(instruction); !isNew)
      return known->second;
    SmallVector<Constant *> operands;
    for (Value *operand : instruction->operand_values())
      if (!operands.emplace_back(valueOf(operand, depth + 1)))
        return nullptr;
    const auto sealed = ir::Sealed::match(instruction);
    return values_[instruction] =
               sealed ? sealed->fold(ArrayRef(operands).drop_back())
                      : ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
  }

  const Launch &launch_;
  const Coordinates block_, thread_;
  DenseMap<const Instruction *, Constant *> values_;
};

/// A warp runs a block as often as its busiest lane. `lanes` counts those that were seen there.
struct WarpRuns {
  double runs = 0;
  unsigned lanes = 0;
  bool isGuessed = false;
};

DenseMap<const BasicBlock *, WarpRuns> followWarp(Function &kernel, FunctionAnalysisManager &analyses,
                                                  const Launch &launch, const Coordinates &block,
                                                  const Coordinates &threads, uint64_t warp) {
  // Squares of it must stay finite.
  constexpr double mostRuns = 1e12;
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(kernel);
  DenseMap<const BasicBlock *, WarpRuns> all;
  for (const uint64_t lane : {0U, warpSize - 1}) {
    Thread thread(analyses.getResult<ScalarEvolutionAnalysis>(kernel), launch, block,
                  coordinatesOf(std::min(warp * warpSize + lane, product_of(threads) - 1), threads));
    DenseMap<const Loop *, double> runsOfLoop{{nullptr, 1}};
    for (const Loop *loop : loops.getLoopsInPreorder())
      runsOfLoop[loop] = std::min(runsOfLoop.lookup(loop->getParentLoop()) * thread.tripsOf(*loop), mostRuns);
    for (const BasicBlock *code : thread.reach(kernel)) {
      WarpRuns &known = all[code];
      known = {std::max(known.runs, runsOfLoop.lookup(loops.getLoopFor(code))), known.lanes + 1,
               known.isGuessed || thread.guessed.contains(loops.getLoopFor(code))};
    }
  }
  return all;
}

} // namespace

RunsByBlock countRuns(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch,
                      const schedule::Indices &extents) {
  const Coordinates threads{extents[0], extents[1], extents[2]}, blocks{extents[3], extents[4], extents[5]};
  const uint64_t warps = divideCeil(product_of(threads), warpSize);
  const uint64_t warpsSeen = std::min(warps, sampledWarps);
  RunsByBlock runs;
  for (uint64_t part = 0; part < sampledBlocks; ++part) {
    // An odd part of the grid, so that the blocks lie in different columns.
    const Coordinates block =
        coordinatesOf(static_cast<uint64_t>(static_cast<double>(product_of(blocks)) *
                                            (static_cast<double>(part) + 0.382) / sampledBlocks),
                      blocks);
    DenseMap<const BasicBlock *, double> most;
    for (uint64_t sample = 0; sample < warpsSeen; ++sample) {
      // The first warp is often alone in what it does, and stands only for itself.
      const double share =
          sample == 0 ? 1 : static_cast<double>(warps - 1) / static_cast<double>(warpsSeen - 1);
      const uint64_t warp = sample == 0 ? 0 : 1 + (warps - 1) * (2 * sample - 1) / (2 * (warpsSeen - 1));
      for (const auto &[code, ofWarp] : followWarp(kernel, analyses, launch, block, threads, warp)) {
        runs[code].mean += ofWarp.runs * share / static_cast<double>(warps) / sampledBlocks;
        runs[code].byOneLane &= ofWarp.lanes == 1;
        runs[code].isGuessed |= ofWarp.isGuessed;
        most[code] = std::max(most[code], ofWarp.runs);
      }
    }
    for (const auto &[code, count] : most)
      runs[code].most += count / sampledBlocks;
  }
  return runs;
}

} // namespace hone::workload
