#include "model/block_cost.h"

#include "model/pipe_load.h"
#include "ptx/data_flow.h"
#include "ptx/instruction_kinds.h"

#include <cmath>
#include <map>
#include <set>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Opcode, ptx::Unit;
using Indices = std::vector<size_t>;

/// A call and its return are jumps, and an indirect one also misses the nearest instruction cache.
constexpr double callLatency = 2 * branchLatency, indirectCallLatency = 4 * branchLatency;
/// A fence waits for the stores before it, and then for the L1 to be invalidated.
constexpr double tripsOfFence = 2, tripsOfBlockFence = 0.7;

bool accessesMemory(const ptx::Instruction &instruction) {
  const Unit unit = unitOf(instruction.opcode);
  return (unit == Unit::LoadStore || unit == Unit::Copy || unit == Unit::Texture || unit == Unit::Tensor) &&
         !instruction.has("param") && addressOf(instruction);
}

bool reachesCaches(const ptx::Instruction &instruction) {
  return accessesMemory(instruction) &&
         (!hasShortAddress(instruction) || instruction.has("local") || instruction.has("global"));
}

bool awaitsCopies(const ptx::Instruction &instruction) {
  return instruction.opcode == Opcode::Cp ? instruction.has("wait_group") || instruction.has("wait_all")
                                          : instruction.has("try_wait") || instruction.has("test_wait");
}

/// Whether its machine code branches around a subroutine for unusual values. No code moves across that.
bool hasSlowPath(const ptx::Instruction &instruction, const IssueCost &cost) {
  return cost.operations > 0 && instruction.is(Opcode::Div, Opcode::Rem, Opcode::Sqrt, Opcode::Rcp) &&
         (statesRounding(instruction) || instruction.has("u64") || instruction.has("s64"));
}

bool endsRegion(const ptx::Instruction &instruction) {
  return instruction.is(Opcode::Bar, Opcode::Barrier, Opcode::Call) && !instruction.has("warp");
}

/// The register that an access's address is an offset from.
std::optional<unsigned> baseOf(const ptx::Instruction &instruction) {
  const ptx::Operand &base = addressOf(instruction)->elements[0];
  return base.kind == Kind::Register ? std::optional(base.index) : std::nullopt;
}

/// The instructions of each region, in the order in which they run.
std::vector<Indices> findRegions(const ptx::Body &body, const ptx::ControlFlow &flow,
                                 std::span<const IssueCost> costs) {
  std::vector<Indices> regions;
  std::map<unsigned, size_t> openAfter;
  for (const unsigned index : flow.order()) {
    const ptx::ControlFlow::Block &block = flow[index];
    std::set<size_t> before;
    for (const unsigned predecessor : block.predecessors)
      before.insert(openAfter.contains(predecessor) ? openAfter[predecessor] : SIZE_MAX);
    size_t region = before.size() == 1 ? *before.begin() : SIZE_MAX;
    for (size_t at = block.first; at <= block.last; ++at) {
      if (region == SIZE_MAX) {
        region = regions.size();
        regions.emplace_back();
      }
      regions[region].push_back(at);
      if (endsRegion(body.instructions[at]))
        region = SIZE_MAX;
    }
    const auto isPredicated = [&](unsigned next) { return costs[flow[next].first].isPredicated; };
    if (!body.instructions[block.last].guard ? block.successors.size() == 1
                                             : std::ranges::any_of(block.successors, isPredicated) ||
                                                   body.instructions[block.last].opcode != Opcode::Bra)
      openAfter[index] = region;
  }
  return regions;
}

/// Starts each instruction of a region as early as its operands allow, as ptxas nearly does.
class Scheduler {
public:
  /// `inFlight` are the registers that loads of other regions may not have filled yet.
  Scheduler(const ptx::Body &body, std::span<const IssueCost> costs, const std::set<unsigned> &inFlight)
      : body_(body), costs_(costs) {
    for (const unsigned index : inFlight)
      values_[index].ready.followsEarlierLoads = true;
  }

  void schedule(const Indices &region) {
    for (const size_t index : region)
      schedule(index, body_.instructions[index], costs_[index]);
  }

  /// Its chains and its issue overlap, but not perfectly.
  double cycles() const { return std::hypot(end_.cycles, issued_); }
  unsigned rounds() const { return end_.rounds; }
  Region::Needs needs() const { return needs_; }

  /// Calls `visit(index, round)` for each load.
  void forEachLoad(const auto &visit) const {
    for (const Load &load : loads_)
      visit(load.index, load.isAwaited ? std::min<unsigned>(load.done.rounds, AccessCost::neverAwaited - 1)
                                       : AccessCost::leftInFlight);
  }

  void addInFlight(std::set<unsigned> &registers) const {
    for (const auto &[index, value] : values_)
      if (value.load && !loads_[*value.load].isAwaited)
        registers.insert(index);
  }

private:
  struct Moment {
    double cycles = 0;
    unsigned rounds = 0;
    bool followsEarlierLoads = false;

    void delayTo(const Moment &other) {
      *this = {std::max(cycles, other.cycles), std::max(rounds, other.rounds),
               followsEarlierLoads || other.followsEarlierLoads};
    }
  };

  struct Value {
    Moment ready;
    /// The load that fills it, in `loads_`.
    std::optional<size_t> load;
  };

  struct Load {
    size_t index;
    Moment done;
    bool isAwaited = false;
  };

  void schedule(size_t index, const ptx::Instruction &instruction, const IssueCost &cost) {
    issued_ += cost.issued;
    // A copy only gives a register another name.
    if (const auto &operands = instruction.operands;
        instruction.opcode == Opcode::Mov && operands.size() == 2 && !instruction.guard &&
        operands[0].kind == Kind::Register && operands[1].kind == Kind::Register) {
      values_[operands[0].index] = values_[operands[1].index];
      return;
    }
    Moment start = floor_;
    if (cost.isPredicated)
      start.delayTo(condition_);
    forEachSource(instruction, [&](const ptx::Operand &source) { await(source, start); });
    if (instruction.opcode == Opcode::Bra && instruction.guard)
      condition_ = start;
    if (accessesMemory(instruction) && !cost.skipsMemory)
      keepOrder(instruction, start);

    const bool loads = reachesCaches(instruction) && !cost.skipsMemory &&
                       (hasResult(instruction) || instruction.opcode == Opcode::Cp);
    if (loads && hasResult(instruction) && loads_.size() >= mostLoadsInFlight)
      start.delayTo(loads_[loads_.size() - mostLoadsInFlight].done);
    if (start.followsEarlierLoads || awaitsCopies(instruction))
      needs_ = std::max(needs_, loads ? Region::Needs::First : Region::Needs::WithItsOwn);
    end_.delayTo(start);

    Value result{.ready = start};
    result.ready.cycles += latencyOf(instruction, cost, pipeLoadOf(instruction, cost));
    if (hasSlowPath(instruction, cost)) {
      result.ready.cycles += 2 * branchLatency;
      floor_ = {result.ready.cycles, result.ready.rounds};
    }
    if (loads) {
      ++result.ready.rounds;
      result.load = loads_.size();
      loads_.push_back({index, result.ready});
    }
    forEachResult(instruction, [&](unsigned written) { values_[written] = result; });
  }

  void await(const ptx::Operand &source, Moment &start) {
    const auto value = values_.find(source.index);
    if (source.kind != Kind::Register || value == values_.end())
      return;
    start.delayTo(value->second.ready);
    if (value->second.load)
      loads_[*value->second.load].isAwaited = true;
  }

  /// A load stays behind the stores that may feed it. Offsets from one base are told apart.
  void keepOrder(const ptx::Instruction &instruction, Moment &start) {
    if (instruction.has("const") || instruction.has("nc") || instruction.opcode == Opcode::Cp)
      return;
    auto &stores = stores_[instruction.has("shared") ? 1 : instruction.has("local") ? 2 : 0];
    if (hasResult(instruction))
      for (const auto &[base, issued] : stores)
        if (base != baseOf(instruction) || effectsOf(instruction).has(ptx::Effect::Volatile))
          start.delayTo(issued);
    if (effectsOf(instruction).has(ptx::Effect::WritesMemory))
      stores[baseOf(instruction)].delayTo(start);
  }

  const ptx::Body &body_;
  const std::span<const IssueCost> costs_;
  std::map<unsigned, Value> values_;
  std::vector<Load> loads_;
  /// For global, shared and local memory: when the last store from each base register was issued.
  std::array<std::map<std::optional<unsigned>, Moment>, 3> stores_;
  /// When the last branch's predicate is known.
  Moment condition_;
  /// When the last instruction with a slow path is done.
  Moment floor_;
  Moment end_;
  double issued_ = 0;
  Region::Needs needs_ = Region::Needs::Never;
};

double latencyOfEnd(const ptx::Instruction &last) {
  if (last.opcode != Opcode::Call)
    return last.is(Opcode::Bra, Opcode::Brx) ? branchLatency : 0;
  const bool isIndirect = std::ranges::count(last.operands, Kind::Register, &ptx::Operand::kind) > 0;
  return isIndirect ? indirectCallLatency : callLatency;
}

/// `scheduler` has been through the region once.
Region describe(const ptx::Body &body, std::span<const IssueCost> costs, const Indices &code,
                Scheduler scheduler) {
  Region region{.rounds = scheduler.rounds(), .needs = scheduler.needs()};
  const unsigned copies = costs[code.back()].unrolled;
  for (unsigned copy = 1; copy < copies; ++copy)
    scheduler.schedule(code);
  region.tripsTogether = std::clamp(region.rounds * copies / std::max(scheduler.rounds(), 1U), 1U, copies);
  region.chain[Step::Cycles] = (scheduler.cycles() + latencyOfEnd(body.instructions[code.back()])) / copies;
  for (const size_t index : code) {
    const ptx::Instruction &instruction = body.instructions[index];
    if (instruction.is(Opcode::Membar, Opcode::Fence) && !instruction.has("proxy"))
      region.chain[Step::L2Trip] += instruction.has("cta") ? tripsOfBlockFence : tripsOfFence;

    if (instruction.opcode == Opcode::Cp && instruction.has("wait_group") && !instruction.operands.empty())
      region.stages = std::min<uint64_t>(instruction.operands[0].value, mostLoadsInFlight) + 1;
  }
  return region;
}

AccessCost accessCostOf(const ptx::Instruction &instruction, const IssueCost &cost) {
  const bool isAtomic = instruction.is(Opcode::Atom, Opcode::Red);
  const bool isFloat = std::ranges::any_of(instruction.modifiers, [](std::string_view modifier) {
    const std::optional<ptx::Type> type = ptx::typeNamed(modifier);
    return type && ptx::isFloat(*type);
  });
  const bool isWide = instruction.has("u64") || instruction.has("s64");
  return {.bypassesL1 = isAtomic || effectsOf(instruction).has(ptx::Effect::Volatile) ||
                        instruction.has("cg") || instruction.has("bulk"),
          .combinesLanes = cost.combinesLanes,
          .isFloat = isFloat,
          .retries = isAtomic && (isFloat || isWide)};
}

} // namespace

BodyCost bodyCost(const ptx::Body &body, std::span<const IssueCost> issueCosts,
                  std::span<const unsigned> blockOf) {
  BodyCost cost{.blocks = std::vector<BlockCost>(blockOf.back() + 1)};
  cost.accesses.resize(issueCosts.size());
  for (size_t index = 0; index < issueCosts.size(); ++index) {
    const ptx::Instruction &instruction = body.instructions[index];
    ++cost.blocks[blockOf[index]].instructions;
    cost.blocks[blockOf[index]].load += pipeLoadOf(instruction, issueCosts[index]);
    if (reachesCaches(instruction) || instruction.is(Opcode::Atom, Opcode::Red))
      cost.accesses[index] = accessCostOf(instruction, issueCosts[index]);
  }

  const ptx::ControlFlow flow(body);
  const ptx::DataFlow values(body, flow);
  const std::vector<Indices> regions = findRegions(body, flow, issueCosts);
  std::set<unsigned> inFlight;
  for (const Indices &code : regions) {
    Scheduler scheduler(body, issueCosts, {});
    scheduler.schedule(code);
    scheduler.addInFlight(inFlight);
  }
  for (const Indices &code : regions) {
    std::set<unsigned> read;
    for (const size_t index : code)
      forEachSource(body.instructions[index], [&](const ptx::Operand &source) {
        if (source.kind == Kind::Register && inFlight.contains(source.index))
          read.insert(source.index);
      });
    Scheduler scheduler(body, issueCosts, read);
    scheduler.schedule(code);
    scheduler.forEachLoad([&](size_t index, uint16_t round) {
      const ptx::Instruction &load = body.instructions[index];
      if (load.opcode == Opcode::Atom && values.readers(load.operands[0]).empty())
        return;
      cost.accesses[index]->round = round;
      const bool polls = load.opcode == Opcode::Atom || effectsOf(load).has(ptx::Effect::Volatile);
      const bool pollsInLoop = polls && flow.loopOf(index) != ptx::ControlFlow::none;
      cost.polls |= polls;
      cost.pollsInLoop |= pollsInLoop;
      cost.drawsFromCounter |=
          pollsInLoop && (load.has("add") || load.has("inc")) && !values.varies(addressOf(load)->elements[0]);
    });
    cost.blocks[blockOf[code.front()]].region = describe(body, issueCosts, code, scheduler);
  }
  return cost;
}

} // namespace hone::model
