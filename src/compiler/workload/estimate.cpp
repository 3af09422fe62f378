#include "compiler/workload/estimate.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/workload/memory_estimate.h"
#include "model/block_cost.h"
#include "model/pipe_load.h"

#include <llvm/ADT/MapVector.h>

#include <cmath>

using namespace llvm;

namespace hone::workload {
namespace {

using model::Pipe, model::Step;

/// The name of the intrinsic that it calls, sealed or not.
StringRef intrinsicOf(Instruction &instruction) {
  if (const auto sealed = ir::Sealed::match(&instruction))
    return sealed->intrinsic();
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call ? call->getCalledFunction()->getName() : "";
}

model::PipeLoad pipeLoadOf(Instruction &instruction) {
  const double cost = analysis::issueCost(instruction);
  const auto sealed = ir::Sealed::match(&instruction);
  const unsigned opcode = sealed ? sealed->opcode() : instruction.getOpcode();
  const StringRef intrinsic = intrinsicOf(instruction);
  const Type &type = *instruction.getType();
  const Pipe ofFloats = type.getScalarType()->isDoubleTy() ? Pipe::DoublePrecision : Pipe::SinglePrecision;
  model::PipeLoad load{{Pipe::Issue, cost}};
  if (opcode == Instruction::FDiv || intrinsic.contains("sqrt") || intrinsic.contains("approx") ||
      analysis::dividesByVariable(instruction))
    load += {{Pipe::Special, 1}, {type.isIntegerTy() ? Pipe::IntegerMultiply : ofFloats, (cost - 1) / 2}};
  else if (is_contained({Instruction::FPToSI, Instruction::FPToUI, Instruction::SIToFP, Instruction::UIToFP},
                        opcode))
    load[Pipe::Special] = 1;
  else if (intrinsic.contains("shfl"))
    load += {{Pipe::LoadStore, 1}, {Pipe::L1, 1}};
  else if (isa<CmpInst, SelectInst>(instruction) || Instruction::isBitwiseLogicOp(opcode) ||
           opcode == Instruction::LShr || opcode == Instruction::AShr)
    load[Pipe::Logic] = cost;
  else if (type.isFPOrFPVectorTy() && (Instruction::isBinaryOp(opcode) || !intrinsic.empty()))
    load[ofFloats] = cost;
  else if (opcode == Instruction::Mul)
    load[Pipe::IntegerMultiply] = cost;
  return load;
}

/// One warp's run through a basic block, in which each instruction starts as early as its operands allow.
class Schedule {
public:
  explicit Schedule(const MemoryEstimate &memory) : memory_(memory) {}

  void add(Instruction &instruction) {
    const model::PipeLoad load = pipeLoadOf(instruction);
    load_ += load;
    Moment start = atBarrier_;
    for (const Value *operand : instruction.operand_values())
      if (!isa<PHINode>(instruction))
        start.delayTo(ready_.lookup(operand));
    if (analysis::isBarrier(instruction))
      start = atBarrier_ = {end_.cycles + model::barrierLatency, end_.rounds};
    if (memory_.stores.contains(&instruction))
      atStore_.delayTo(start);
    const auto novelty = memory_.novelty.find(&instruction);
    const bool waits = novelty != memory_.novelty.end() && !instruction.use_empty();
    if (waits && !instruction.hasMetadata(LLVMContext::MD_invariant_load))
      start.delayTo(atStore_);
    if (waits && loads_.size() >= model::mostLoadsInFlight)
      start.delayTo(loads_[loads_.size() - model::mostLoadsInFlight]);

    Moment done = start;
    done.cycles += isa<LoadInst>(instruction) || load[Pipe::LoadStore] > 0
                       ? model::l1Latency
                       : model::latencyOf(load[Pipe::Issue], load);
    if (waits) {
      ++done.rounds;
      loads_.push_back(done);
      novelty_ += novelty->second;
      isPrefetched_ |= instruction.hasMetadata(ir::prefetchedName);
    }
    ready_[&instruction] = done;
    end_.delayTo({start.cycles, done.rounds});
  }

  const model::PipeLoad &load() const { return load_; }

  model::Chain chain() const {
    const double cycles = std::hypot(end_.cycles, load_[Pipe::Issue]) + model::branchLatency;
    const double firsts = std::min<double>(novelty_, end_.rounds);
    return {{Step::Cycles, cycles}, {Step::FirstTouch, firsts}, {Step::Reuse, end_.rounds - firsts}};
  }
  /// The chance that it starts a load for the next trip that brings something new.
  double prefetches() const { return isPrefetched_ ? std::min(novelty_, 1.0) : 0; }

private:
  struct Moment {
    double cycles = 0;
    /// The groups of loads that have been waited for.
    unsigned rounds = 0;

    void delayTo(const Moment &other) {
      *this = {std::max(cycles, other.cycles), std::max(rounds, other.rounds)};
    }
  };

  const MemoryEstimate &memory_;
  DenseMap<const Value *, Moment> ready_;
  SmallVector<Moment> loads_;
  Moment atBarrier_, atStore_, end_;
  model::PipeLoad load_;
  double novelty_ = 0;
  bool isPrefetched_ = false;
};

} // namespace

ConstantInt *Launch::argumentAt(const Value *value) const {
  const std::optional<protocol::Place> place =
      value->getType()->isIntegerTy() ? ir::placeOf(value) : std::nullopt;
  const auto found = place ? arguments.find(*place) : arguments.end();
  return found == arguments.end()
             ? nullptr
             : ConstantInt::get(value->getContext(),
                                APInt(64, found->second).zextOrTrunc(value->getType()->getIntegerBitWidth()));
}

model::Workload estimate(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch) {
  const RunsByBlock runs = countRuns(kernel, analyses, launch);
  const MemoryEstimate memory = estimateMemory(kernel, analyses, launch, runs);
  model::Workload work{
      .events = memory.events, .locality = memory.locality, .turnsAtHottestSpot = memory.turnsAtHottestSpot};

  model::BlockWork block{.load = memory.load};
  struct LoopWork {
    double cycles = 0, prefetches = 0;
  };
  MapVector<const Loop *, LoopWork> byLoop;
  for (BasicBlock &code : kernel) {
    const double count = runs.lookup(&code).mean;
    Schedule schedule(memory);
    for (Instruction &instruction : code)
      schedule.add(instruction);
    block.load += schedule.load() * (count * launch.warps());
    const double most = runs.lookup(&code).most;
    block.chain += schedule.chain() * most;
    if (const Loop *loop = analyses.getResult<LoopAnalysis>(kernel).getLoopFor(&code)) {
      byLoop[loop].prefetches += schedule.prefetches() * most;
      for (; loop; loop = loop->getParentLoop())
        byLoop[loop].cycles += schedule.chain()[Step::Cycles] * most;
    }
    work.instructionsReached += count > 0 ? schedule.load()[Pipe::Issue] : 0;
  }
  // A whole trip runs while the next one's loads are on their way.
  for (const auto &[loop, ofLoop] : byLoop)
    block.chain[Step::Overlap] +=
        ofLoop.prefetches *
        std::min(ofLoop.cycles / std::max(runs.lookup(loop->getHeader()).most, 1.0), model::longestOverlap);
  work.locality.withinBlocks.firstGroups = block.chain[Step::FirstTouch] * launch.blocks();
  work.addBlocks(block, launch.blocks());
  return work;
}

} // namespace hone::workload
