// The instructions that bring values into registers, which PTX does not show.

#include "model/estimate.h"

#include <set>
#include <utility>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

/// From here on, the constant bank is no operand of arithmetic.
constexpr unsigned firstArchThatLoadsConstants = 90;

// What follows from ptxas's choice of registers cannot be foreseen. These are shares, fitted to its output.

/// Of values from before a loop, those that are made again inside it.
constexpr float constantsRemade = 0.3F, literalsRemade = 0.5F, addressesRemade = 0.1F;
/// Of pointers that a loop steps and reads through, and of other copies in PTX, those that are really copied.
constexpr float pointersCopied = 0.6F, variablesCopied = 0.5F;

bool isWide(const Estimate &estimate, const ptx::Instruction &instruction) {
  return ptx::sizeOf(estimate.body.registers[instruction.operands[0].index]) == 8 && !instruction.has("b32");
}

/// The moves for a literal. A machine instruction has room for one of 32 bits, and a store for none.
float movesFor(const ptx::Instruction &instruction, const ptx::Operand &literal, bool &hasRoom) {
  if (!literal.isImmediate() || literal.value == 0)
    return 0;
  if (literal.kind == Kind::Float64 && static_cast<uint32_t>(literal.value) != 0)
    return 2;
  if (instruction.is(Opcode::St, Opcode::Atom, Opcode::Red) ||
      (instruction.is(Opcode::Fma, Opcode::Mad, Opcode::Selp) && !std::exchange(hasRoom, false)))
    return bytesAccessed(instruction) == 8 ? 2 : 1;
  return 0;
}

class OperandLoader {
public:
  explicit OperandLoader(Estimate &estimate)
      : estimate_(estimate), loadsConstants_(estimate.target.arch >= firstArchThatLoadsConstants) {}

  void load(size_t index) {
    const ptx::Instruction &instruction = estimate_[index];
    bool hasRoom = true;
    forEachSource(instruction, [&](const ptx::Operand &source) {
      if (isLoadedConstant(source))
        make(index, source, 1, constantsRemade);
      else if (const float moves =
                   instruction.opcode == Opcode::Mov ? 0 : movesFor(instruction, source, hasRoom);
               moves > 0)
        make(index, source, loadsConstants_ || source.kind != Kind::Float64 ? moves : 0, literalsRemade);
      else if (isLoadedAddress(instruction, source))
        make(index, {.kind = source.kind, .index = source.index, .name = source.name}, 2, addressesRemade);
    });
  }

private:
  bool isLoadedConstant(const ptx::Operand &source) const {
    const ptx::Instruction *definition = estimate_.values.definition(source);
    return loadsConstants_ && definition && readsConstantBank(*definition) &&
           !estimate_.costs[estimate_.values.writers(source)[0]].skipsMemory &&
           (!definition->has("param") || isKernelParameter(addressOf(*definition)->elements[0]));
  }

  bool isKernelParameter(const ptx::Operand &variable) const {
    return estimate_.target.isKernel && variable.kind == Kind::Variable;
  }

  /// That of shared memory depends on the block's place in its cluster, and a global variable's is in a
  /// table.
  bool isLoadedAddress(const ptx::Instruction &instruction, const ptx::Operand &source) const {
    if (!loadsConstants_ || instruction.opcode == Opcode::Call || readsConstantBank(instruction))
      return false;
    return source.kind == Kind::Symbol ||
           (source.kind == Kind::Variable &&
            estimate_.body.variables[source.index].space == ptx::Space::Shared);
  }

  /// The first reader pays, and so does the first in each loop, for its share.
  void make(size_t reader, const ptx::Operand &value, float instructions, float shareInLoops) {
    const unsigned loop = estimate_.flow.loopOf(reader);
    const std::vector<size_t> &writers = estimate_.values.writers(value);
    const bool isInvariant =
        loop != ptx::ControlFlow::none && (writers.empty() || estimate_.flow.loopOf(writers[0]) != loop);
    if (!made_.emplace(loop, value.kind, value.index, value.value, value.name).second)
      return;
    estimate_.costs[reader].issued += instructions * (isInvariant ? shareInLoops : 1);
    if (isInvariant &&
        made_.emplace(ptx::ControlFlow::none, value.kind, value.index, value.value, value.name).second)
      estimate_.costs[estimate_.flow[beforeLoops(loop)].last].issued += instructions * (1 - shareInLoops);
  }

  unsigned beforeLoops(unsigned block) const {
    while (estimate_.flow.loopOf(estimate_.flow[block].first) != ptx::ControlFlow::none && block != 0)
      block = estimate_.flow[block].dominator;
    return block;
  }

  Estimate &estimate_;
  bool loadsConstants_;
  std::set<std::tuple<unsigned, Kind, unsigned, uint64_t, std::string_view>> made_;
};

bool stepsPointer(const Estimate &estimate, size_t index) {
  const ptx::Instruction &step = estimate[index];
  return step.opcode == Opcode::Add && estimate.costs[index].operations == 2 &&
         estimate.flow.loopOf(index) != ptx::ControlFlow::none &&
         std::ranges::any_of(estimate.values.readers(step.operands[0]), [&](size_t reader) {
           return addressOf(estimate[reader]) && estimate.flow.loopOf(reader) == estimate.flow.loopOf(index);
         });
}

} // namespace

void loadOperands(Estimate &estimate) {
  // A kernel starts by loading its stack pointer, and on newer devices a descriptor for global memory.
  const bool needsDescriptor =
      estimate.target.arch >= 80 &&
      std::ranges::any_of(estimate.body.instructions, [](const ptx::Instruction &access) {
        return addressOf(access) && !hasShortAddress(access);
      });
  if (estimate.target.isKernel)
    estimate.costs[0].issued += needsDescriptor ? 2 : 1;
  OperandLoader loader(estimate);
  for (const size_t index : estimate.flow.instructionOrder())
    loader.load(index);
}

/// A register with several writers stands for a variable. Giving it a value that lives on takes a move.
void copyVariables(Estimate &estimate) {
  for (const size_t index : estimate.flow.instructionOrder()) {
    const ptx::Instruction &instruction = estimate[index];
    if (!isFoldable(instruction) || instruction.has("pred") ||
        estimate.values.writers(instruction.operands[0]).size() < 2)
      continue;
    const ptx::Operand &source = instruction.operands[1];
    float &issued = estimate.costs[index].issued;
    if (stepsPointer(estimate, index))
      issued += 2 * pointersCopied;
    else if (instruction.opcode == Opcode::Mov && source.isImmediate())
      issued += isWide(estimate, instruction) && source.value != 0 ? 2 : 1;
    else if (instruction.opcode == Opcode::Mov && estimate.values.readers(source).size() > 1)
      issued += variablesCopied * (isWide(estimate, instruction) ? 2 : 1);
  }
}

} // namespace hone::model
