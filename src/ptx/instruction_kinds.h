#pragma once

#include "ptx/body.h"

namespace hone::ptx {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words);

/// Whether operand 0 is written.
bool hasResult(const Instruction &instruction);

/// Whether its result follows from its operands, and it does nothing else.
bool isPure(const Instruction &instruction);

/// Whether it reads a parameter, a constant or a size of the launch from a place that is known beforehand.
bool readsConstantBank(const Instruction &instruction);

/// The first `[...]` operand, or null.
const Operand *addressOf(const Instruction &instruction);

/// Whether the first state space that it names has addresses of 32 bits.
bool hasShortAddress(const Instruction &instruction);

/// For each lane, of a load or store.
unsigned bytesAccessed(const Instruction &instruction);

/// Calls `visit` with each operand that is read, also inside addresses and lists, and with the guard.
void forEachSource(auto &instruction, const auto &visit) {
  const auto visitParts = [&](const auto &self, auto &operand) -> void {
    for (auto &element : operand.elements)
      self(self, element);
    if (operand.elements.empty())
      visit(operand);
  };
  // A wgmma adds to its result.
  const size_t first = hasResult(instruction) && instruction.opcode != "wgmma";
  for (size_t position = first; position < instruction.operands.size(); ++position)
    visitParts(visitParts, instruction.operands[position]);
  if (instruction.guard)
    visit(*instruction.guard);
}

/// Calls `visit` with the index of each register that is written.
void forEachResult(const Instruction &instruction, const auto &visit) {
  if (hasResult(instruction))
    instruction.operands[0].visit([&](const Operand &part) {
      if (part.kind == Operand::Kind::Register)
        visit(part.index);
    });
}

} // namespace hone::ptx
