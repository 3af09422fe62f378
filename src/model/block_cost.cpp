#include "model/block_cost.h"

#include "ptx/instruction_kinds.h"

#include <map>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Unit;

constexpr double arithmeticLatency = 4, specialLatency = 18, l1Latency = 30;

bool isInteger(std::string_view modifier) {
  const std::optional<ptx::Type> type = ptx::typeNamed(modifier);
  return type >= ptx::Type::U8 && type <= ptx::Type::S64;
}

UnitLoad unitsOf(const ptx::Instruction &instruction, const IssueCost &cost) {
  const double weight = cost.operations;
  const bool isDouble = instruction.has("f64"), isFloat = isDouble || instruction.has("f32");
  UnitLoad units{.issued = cost.issued};
  if (weight == 0)
    return units;
  double &floatUnit = isDouble ? units.doublePrecision : units.singlePrecision;
  constexpr double longestWithoutEstimate = 10;
  switch (unitOf(instruction.opcode)) {
  case Unit::MultiplyAdd:
    floatUnit = isFloat ? weight : 0;
    break;
  case Unit::SpecialFunction:
    // An estimate from the special unit, which about half of the other instructions refine.
    units.special = isFloat || weight > longestWithoutEstimate ? 1 : 0;
    floatUnit = isFloat ? (weight - 1) / 2 : 0;
    break;
  case Unit::Convert:
    if (isFloat && (isDouble || std::ranges::any_of(instruction.modifiers, isInteger)))
      (isDouble ? units.doublePrecision : units.special) = 1;
    break;
  case Unit::BitCount:
    units.special = 1;
    break;
  case Unit::Compare:
    if (isDouble)
      units.doublePrecision = 1;
    else
      units.logic = weight;
    break;
  case Unit::Logic:
    units.logic = weight;
    break;
  case Unit::Shuffle:
    units.shuffles = 1;
    break;
  default:
    break;
  }
  return units;
}

/// The register that an access's address is an offset from.
std::optional<unsigned> baseOf(const ptx::Instruction &instruction) {
  const ptx::Operand *address = addressOf(instruction);
  if (!address || address->elements[0].kind != Kind::Register)
    return std::nullopt;
  return address->elements[0].index;
}

/// Schedules each instruction as early as its operands allow, as ptxas nearly does within a block. A load is
/// waited for where its value is first used, which may be in a later block.
class Scheduler {
public:
  void startBlock() {
    std::erase_if(values_, [](const auto &entry) { return !entry.second.inFlight; });
    for (auto &[index, value] : values_)
      value.ready = {l1Latency, 1};
    stores_.clear();
    end_ = {};
  }

  void schedule(const ptx::Instruction &instruction, const UnitLoad &units, double operations) {
    const Unit unit = unitOf(instruction.opcode);
    const bool accesses = unit == Unit::LoadStore || unit == Unit::Texture;
    const bool loads = accesses && hasResult(instruction);
    const bool stores = accesses && !loads && effectsOf(instruction).has(ptx::Effect::WritesMemory);
    const bool loadsGlobal = loads && !hasShortAddress(instruction);

    Moment start = operandsReady(instruction);
    if (loadsGlobal && !instruction.has("nc"))
      for (const auto &[base, issued] : stores_)
        if (base != baseOf(instruction)) // Offsets from one base are told apart.
          start.delayTo(issued);
    if (stores && !hasShortAddress(instruction))
      stores_[baseOf(instruction)].delayTo(start);

    const bool usesL1 = (loads || units.shuffles > 0) && operations > 0;
    const Moment done{start.cycles + (usesL1 ? l1Latency : operations * arithmeticLatency) +
                          units.special * specialLatency,
                      start.loads + loadsGlobal};
    end_.delayTo(loadsGlobal ? start : done);
    forEachResult(instruction, [&](unsigned result) { values_[result] = {done, loadsGlobal}; });
  }

  void finish(BlockCost &cost) const {
    cost.cycles = std::max(end_.cycles, cost.units.issued);
    cost.loadRounds = end_.loads;
  }

private:
  struct Moment {
    double cycles = 0;
    unsigned loads = 0;

    void delayTo(const Moment &other) {
      *this = {std::max(cycles, other.cycles), std::max(loads, other.loads)};
    }
  };

  struct Value {
    Moment ready;
    bool inFlight = false;
  };

  Moment operandsReady(const ptx::Instruction &instruction) {
    Moment ready;
    const auto await = [&](const ptx::Operand &part) {
      if (const auto value = values_.find(part.index);
          part.kind == Kind::Register && value != values_.end()) {
        ready.delayTo(value->second.ready);
        value->second.inFlight = false;
      }
    };
    for (const ptx::Operand &operand : std::span(instruction.operands).subspan(hasResult(instruction)))
      operand.visit(await);
    if (instruction.guard)
      await(*instruction.guard);
    return ready;
  }

  /// By register: what this block has made, and earlier loads that nothing has used yet.
  std::map<unsigned, Value> values_;
  /// When the last store from each base register was issued.
  std::map<std::optional<unsigned>, Moment> stores_;
  Moment end_;
};

} // namespace

std::vector<BlockCost> blockCosts(const ptx::Body &body, std::span<const IssueCost> issueCosts,
                                  std::span<const unsigned> blockOf) {
  std::vector<BlockCost> costs(blockOf.back() + 1);
  Scheduler scheduler;
  for (size_t index = 0; index < issueCosts.size(); ++index) {
    BlockCost &cost = costs[blockOf[index]];
    if (cost.instructions++ == 0)
      scheduler.startBlock();
    const UnitLoad units = unitsOf(body.instructions[index], issueCosts[index]);
    cost.units += units;
    scheduler.schedule(body.instructions[index], units, issueCosts[index].operations);
    scheduler.finish(cost);
  }
  return costs;
}

} // namespace hone::model
