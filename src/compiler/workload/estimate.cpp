#include "compiler/workload/estimate.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/register_pressure.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/workload/memory_estimate.h"
#include "model/block_cost.h"
#include "model/pipe_load.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/Regex.h>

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
  static const Regex matrixShape("m([0-9]+)n([0-9]+)k([0-9]+)");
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
  else if (SmallVector<StringRef> sides; intrinsic.contains(".mma.") && matrixShape.match(intrinsic, &sides))
    load[Pipe::Tensor] = std::stod(sides[1].str()) * std::stod(sides[2].str()) * std::stod(sides[3].str());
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
class Timeline {
public:
  explicit Timeline(const MemoryEstimate &memory) : memory_(memory) {}

  /// Its copies for merged threads do not depend on each other.
  void add(Instruction &instruction, const model::PipeLoad &load, double copies) {
    load_ += load * copies;
    Moment start = atBarrier_;
    for (const Value *operand : instruction.operand_values())
      if (!isa<PHINode>(instruction))
        start.delayTo(ready_.lookup(operand));
    if (analysis::isBarrier(instruction))
      start = atBarrier_ = {end_.cycles + model::barrierLatency, end_.rounds};
    if (memory_.stores.contains(&instruction))
      atStore_.delayTo(start);
    const auto novelty = memory_.novelty.find(&instruction);
    const unsigned stages = ir::attachedStages(instruction);
    const bool waits = novelty != memory_.novelty.end() && !instruction.use_empty() && !stages;
    if (stages && novelty != memory_.novelty.end())
      shareOfCopies_ = std::min(shareOfCopies_ + novelty->second / stages, 1.0 / stages);
    if (waits && !instruction.hasMetadata(LLVMContext::MD_invariant_load))
      start.delayTo(atStore_);
    // An exact division or root branches around its slow path, so its copies come one after another.
    const bool hasSlowPath =
        load[Pipe::Special] > 0 && load[Pipe::Issue] > 1 && instruction.getType()->isFloatingPointTy();
    const double latency = isa<LoadInst>(instruction) || load[Pipe::LoadStore] > 0
                               ? model::l1Latency
                               : model::latencyOf(load[Pipe::Issue], load) * (hasSlowPath ? copies : 1);
    Moment done{start.cycles + latency, start.rounds + waits};
    if (waits) {
      for (requests_ += copies; static_cast<double>(loads_.size()) < requests_ - 0.01;
           loads_.push_back(done)) {
        if (loads_.size() >= model::mostLoadsInFlight)
          start.delayTo(loads_[loads_.size() - model::mostLoadsInFlight]);
        done = {start.cycles + latency, start.rounds + 1};
      }
      novelty_ += novelty->second * copies;
      isPrefetched_ |= instruction.hasMetadata(ir::prefetchedName);
    }
    ready_[&instruction] = done;
    end_.delayTo({start.cycles, done.rounds});
  }

  const model::PipeLoad &load() const { return load_; }

  model::Chain chain() const {
    const double cycles = std::hypot(end_.cycles, load_[Pipe::Issue]) + model::branchLatency;
    const double firsts = std::min<double>(novelty_, end_.rounds);
    return {{Step::Cycles, cycles},
            {Step::FirstTouch, firsts + shareOfCopies_},
            {Step::Reuse, end_.rounds - firsts}};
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
  double requests_ = 0, novelty_ = 0;
  /// The part of a miss that it waits for its asynchronous copies.
  double shareOfCopies_ = 0;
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

Estimator::Estimator(Function &kernel, FunctionAnalysisManager &analyses, Launch launch)
    : kernel_(kernel), analyses_(analyses), launch_(std::move(launch)),
      variation_(kernel, analyses, /*keepsConvergence=*/false) {
  for (Instruction &instruction : instructions(kernel))
    loads_[&instruction] = pipeLoadOf(instruction);
}

const Estimator::Threads &Estimator::threadsOf(const schedule::Schedule &schedule) {
  schedule::Indices extents;
  transform(schedule.axes, extents.begin(), std::mem_fn(&schedule::AxisMap::extent));
  const auto [known, isNew] = threads_.try_emplace(extents);
  Threads &threads = known->second;
  if (isNew) {
    threads.runs = countRuns(kernel_, analyses_, launch_, extents);
    threads.streams = findStreams(kernel_, analyses_, launch_, threads.runs);
    threads.chain = count({{.sizes = extents}, {}}, threads).longestBlock.chain;
  }
  return threads;
}

const MergedCode &Estimator::codeOf(const schedule::Schedule &schedule) {
  const auto known = codes_.find(schedule.factors());
  return (known != codes_.end() ? known
                                : codes_.emplace(schedule.factors(), variation_.membersOf(schedule)).first)
      ->second;
}

unsigned Estimator::addedRegisters(const schedule::Schedule &schedule) {
  const auto peakOf = [&](const SmallVector<schedule::Factor> &factors) {
    const auto [known, isNew] = registers_.try_emplace(factors);
    const MergedCode &code = codeOf(schedule);
    const auto copiesOf = [&](const Instruction &value) {
      return factors.empty() ? 1 : code.liveCopiesOf(value);
    };
    if (isNew)
      for (const auto &[block, peak] : analysis::measurePressure(kernel_, copiesOf))
        known->second = std::max(known->second, peak);
    return known->second;
  };
  return peakOf(schedule.factors()) - peakOf({});
}

model::Workload Estimator::estimate(schedule::Schedule schedule) {
  for (const auto [map, used] : zip(drop_begin(schedule.axes, schedule::firstGridAxis), launch_.usedGrid))
    map.extent = std::min(map.extent, used);
  const Threads &threads = threadsOf(schedule);
  model::Workload work = count(schedule, threads);
  // A block on an edge does its members one after another, and the launch waits for it.
  const schedule::Members &members = codeOf(schedule).members();
  const bool hasEdge =
      any_of(members.factors(),
             [&](const schedule::Factor &factor) {
               return schedule.axes[factor.axis].covered() > schedule.axes[factor.axis].extent;
             }) ||
      any_of(members.splits(), [](const schedule::Members::Split &split) {
        return split.way == schedule::Region::Way::Agreed &&
               !split.region->blocks.contains(split.region->split);
      });
  if (const model::Chain inTurn = threads.chain * static_cast<double>(schedule.members());
      hasEdge && roughLength(inTurn) > roughLength(work.longestBlock.chain))
    work.longestBlock.chain = inTurn;
  return work;
}

bool Estimator::restsOnData() const {
  return any_of(make_second_range(threads_), [](const Threads &threads) {
    return any_of(make_second_range(threads.runs), std::mem_fn(&Runs::isGuessed)) ||
           any_of(threads.streams, std::mem_fn(&Stream::isGather));
  });
}

model::Workload Estimator::count(const schedule::Schedule &schedule, const Threads &threads) {
  const RunsByBlock &runs = threads.runs;
  const MergedCode &merged = codeOf(schedule);
  const schedule::Members &members = merged.members();
  const MemoryEstimate memory = estimateMemory(threads.streams, runs, schedule, merged, launch_);
  const auto warps = static_cast<double>(divideCeil(schedule.threads(), schedule::warpSize));
  const auto blocks = static_cast<double>(schedule.blocks());
  model::Workload work{
      .events = memory.events, .locality = memory.locality, .turnsAtHottestSpot = memory.turnsAtHottestSpot};

  model::BlockWork block{.load = memory.load};
  struct LoopWork {
    double cycles = 0, prefetches = 0;
  };
  MapVector<const Loop *, LoopWork> byLoop;
  const LoopInfo &loops = analyses_.getResult<LoopAnalysis>(kernel_);
  for (BasicBlock &code : kernel_) {
    const Runs once = runs.lookup(&code);
    if (once.most == 0)
      continue;
    const schedule::FactorSet inTurn = merged.inTurn(code);
    Timeline timeline(memory);
    for (Instruction &instruction : code) {
      const auto requests = memory.copies.find(&instruction);
      const double copies = requests != memory.copies.end() ? requests->second : merged.copiesOf(instruction);
      timeline.add(instruction, loads_.at(&instruction), copies / members.count(inTurn));
    }
    block.load += timeline.load() * (once.mean * members.count(inTurn) * warps);
    // What only a block's first warp does, only the first of its merged warps does.
    const double most = members.count(inTurn & members.ofBlocks()) *
                        std::max(once.most, once.mean * members.count(inTurn & ~members.ofBlocks()));
    block.chain += timeline.chain() * most;
    if (const Loop *loop = loops.getLoopFor(&code)) {
      byLoop[loop].prefetches += timeline.prefetches() * most;
      for (; loop; loop = loop->getParentLoop())
        byLoop[loop].cycles += timeline.chain()[Step::Cycles] * most;
    }
    work.instructionsReached += timeline.load()[Pipe::Issue] * members.count(inTurn);
  }
  // A whole trip runs while the next one's loads are on their way.
  for (const auto &[loop, ofLoop] : byLoop)
    block.chain[Step::Overlap] +=
        ofLoop.prefetches *
        std::min(ofLoop.cycles / std::max(runs.lookup(loop->getHeader()).most, 1.0), model::longestOverlap);
  work.locality.withinBlocks.firstGroups = block.chain[Step::FirstTouch] * blocks;
  work.addBlocks(block, blocks);
  return work;
}

} // namespace hone::workload
