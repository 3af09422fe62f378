#include "model/block_cost.h"

#include "ptx/instruction_kinds.h"

#include <map>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

constexpr double arithmeticLatency = 4, specialLatency = 18, l1Latency = 30;

bool isInteger(std::string_view modifier) {
  return ptx::isOneOf(modifier, {"s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64"});
}

UnitLoad unitsOf(const ptx::Instruction &instruction, const IssueCost &cost) {
  const double weight = cost.operations;
  const std::string_view opcode = instruction.opcode;
  const bool isDouble = instruction.has("f64"), isFloat = isDouble || instruction.has("f32");
  UnitLoad units{.issued = cost.issued};
  if (weight == 0)
    return units;
  double &floatUnit = isDouble ? units.doublePrecision : units.singlePrecision;
  if (isFloat && ptx::isOneOf(opcode, {"add", "sub", "mul", "fma", "mad"})) {
    floatUnit = weight;
  } else if (ptx::isOneOf(opcode,
                          {"div", "rem", "rcp", "sqrt", "rsqrt", "sin", "cos", "ex2", "lg2", "tanh"})) {
    // An estimate from the special unit, which about half of the other instructions refine.
    constexpr double longestWithoutEstimate = 10;
    units.special = isFloat || weight > longestWithoutEstimate ? 1 : 0;
    floatUnit = isFloat ? (weight - 1) / 2 : 0;
  } else if (opcode == "cvt" && isFloat &&
             (isDouble || std::ranges::any_of(instruction.modifiers, isInteger))) {
    (isDouble ? units.doublePrecision : units.special) = 1;
  } else if (ptx::isOneOf(opcode, {"popc", "clz", "brev", "bfind"})) {
    units.special = 1;
  } else if (ptx::isOneOf(opcode, {"setp", "set", "min", "max"}) && isDouble) {
    units.doublePrecision = 1;
  } else if (ptx::isOneOf(opcode, {"setp", "set", "selp", "min", "max", "and", "or", "xor", "not", "lop3",
                                   "shr", "shf", "prmt", "bfe", "bfi"})) {
    units.logic = weight;
  } else if (opcode == "shfl") {
    units.shuffles = 1;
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
    const bool stores = ptx::isOneOf(instruction.opcode, {"st", "red"});
    const bool loads = ptx::isOneOf(instruction.opcode, {"ld", "ldu", "atom", "tex", "tld4", "suld"});
    const bool loadsGlobal = loads && !hasShortAddress(instruction);
    const bool hasResult = !stores && instruction.operands.size() > 1;

    Moment start = operandsReady(instruction, hasResult);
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
    if (hasResult)
      instruction.operands[0].visit([&](const ptx::Operand &part) {
        if (part.kind == Kind::Register)
          values_[part.index] = {done, loadsGlobal};
      });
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

  Moment operandsReady(const ptx::Instruction &instruction, bool hasResult) {
    Moment ready;
    const auto await = [&](const ptx::Operand &part) {
      if (const auto value = values_.find(part.index);
          part.kind == Kind::Register && value != values_.end()) {
        ready.delayTo(value->second.ready);
        value->second.inFlight = false;
      }
    };
    for (const ptx::Operand &operand : std::span(instruction.operands).subspan(hasResult))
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
