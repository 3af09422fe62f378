#include "model/pipe_load.h"

#include "model/instruction_traits.h"

#include <cstdio>

namespace hone::model {
namespace {

using ptx::Type, ptx::Unit;

/// A texture unit filters for four lanes in a cycle. The first pass is that of any load.
constexpr double texturePasses = 7, textureLatency = 100;
constexpr double specialRegisterLatency = 25, tensorLatency = 30;

bool isInteger(std::string_view modifier) {
  const std::optional<Type> type = ptx::typeNamed(modifier);
  return type >= Type::U8 && type <= Type::S64;
}

/// Of one warp, in the time of multiply-adds of halves. 0 for the tensor unit's moves.
double multiplyAddsOf(const ptx::Instruction &instruction) {
  if (!instruction.is(Opcode::Mma) && !hasAny(instruction, {"mma", "mma_async"}))
    return 0;
  double count = 0;
  for (const std::string_view modifier : instruction.modifiers)
    if (unsigned m = 0, n = 0, k = 0;
        // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a shape has small numbers.
        std::sscanf(std::string(modifier).c_str(), "m%un%uk%u", &m, &n, &k) == 3)
      count = 1.0 * m * n * k;
  count *= hasAny(instruction, {"f64"})                        ? 16
           : hasAny(instruction, {"tf32"})                     ? 2
           : hasAny(instruction, {"s8", "u8", "e4m3", "e5m2"}) ? 0.5
           : hasAny(instruction, {"s4", "u4", "b1"})           ? 0.25
                                                               : 1;
  // Four warps share a wgmma, and a sparse product skips half of its terms.
  return count / (instruction.is(Opcode::Wgmma) ? 4 : 1) /
         (hasAny(instruction, {"sp", "sp::ordered_metadata"}) ? 2 : 1);
}

/// An estimate from the special unit, which about half of the other instructions refine. That of an integer
/// division is converted there and back.
void addEstimate(PipeLoad &load, const ptx::Instruction &instruction, double weight) {
  constexpr double longestWithoutEstimate = 14;
  const bool isFloat = hasAny(instruction, {"f32", "f64", "f16", "f16x2", "bf16", "bf16x2"});
  load[Pipe::Special] = isFloat ? 1 : weight > longestWithoutEstimate ? 3 : 0;
  load[instruction.has("f64") ? Pipe::DoublePrecision
       : isFloat              ? Pipe::SinglePrecision
                              : Pipe::IntegerMultiply] = (weight - 1) / (isFloat ? 2 : 3);
  load[Pipe::Logic] = (weight - 1) / 3;
}

void addConversion(PipeLoad &load, const ptx::Instruction &instruction, double weight) {
  const bool isFloat = hasAny(instruction, {"f32", "f64"});
  const bool isSpecial = instruction.has("f64") || std::ranges::any_of(instruction.modifiers, isInteger) ||
                         hasAny(instruction, {"rni", "rzi", "rmi", "rpi"});
  if (isFloat && isSpecial)
    load[Pipe::Special] = 1;
  else
    load[Pipe::Logic] = weight;
  // This is the limit where there are few lanes for doubles.
  load[Pipe::DoublePrecision] = instruction.has("f64");
}

} // namespace

PipeLoad pipeLoadOf(const ptx::Instruction &instruction, const IssueCost &cost) {
  const double weight = cost.operations;
  const bool isDouble = instruction.has("f64");
  PipeLoad load{{Pipe::Issue, cost.issued}};
  if (weight == 0)
    return load;
  switch (unitOf(instruction.opcode)) {
  case Unit::MultiplyAdd:
    if (std::ranges::none_of(instruction.modifiers, isInteger))
      load[isDouble ? Pipe::DoublePrecision : Pipe::SinglePrecision] = weight;
    else if (instruction.is(Opcode::Mul, Opcode::Mad))
      load[Pipe::IntegerMultiply] = weight * (hasAny(instruction, {"wide", "hi"}) ? 2 : 1);
    // ptxas gives an integer addition to whichever pipe has room.
    break;
  case Unit::SpecialFunction:
    addEstimate(load, instruction, weight);
    break;
  case Unit::Convert:
    addConversion(load, instruction, weight);
    break;
  case Unit::BitCount:
    load[Pipe::Special] = 1;
    break;
  case Unit::Compare:
    load[Pipe::DoublePrecision] = isDouble;
    load[Pipe::Logic] = weight - isDouble;
    break;
  case Unit::Logic:
  case Unit::Video:
    load[Pipe::Logic] = weight;
    break;
  case Unit::Shuffle:
    load[Pipe::LoadStore] = load[Pipe::L1] = 1;
    break;
  case Unit::Texture:
    load[Pipe::L1] = texturePasses;
    break;
  case Unit::Tensor:
    load[Pipe::Tensor] = multiplyAddsOf(instruction);
    break;
  default:
    break;
  }
  return load;
}

double latencyOf(const ptx::Instruction &instruction, const IssueCost &cost, const PipeLoad &load) {
  if (cost.operations == 0)
    return 0;
  const Unit unit = unitOf(instruction.opcode);
  if (unit == Unit::Texture)
    return textureLatency;
  if (unit == Unit::Tensor)
    return tensorLatency;
  if (unit == Unit::LoadStore || unit == Unit::Shuffle)
    return l1Latency;
  if (instruction.opcode == Opcode::Mov && instruction.operands.size() == 2 &&
      instruction.operands[1].kind == ptx::Operand::Kind::SpecialRegister)
    return specialRegisterLatency;
  return latencyOf(cost.operations, load);
}

double latencyOf(double operations, const PipeLoad &load) {
  // About two in three of a longer sequence depend on the one before.
  const double dependent = operations == 0 ? 0 : 1 + std::max(operations - 1, 0.0) * 2 / 3;
  return dependent * (load[Pipe::DoublePrecision] > 0 ? doubleLatency : arithmeticLatency) +
         load[Pipe::Special] * specialLatency;
}

} // namespace hone::model
