#pragma once

#include "ptx/body.h"

namespace hone::ptx {

/// Whether operand 0 may be written.
bool hasResult(const Instruction &instruction);

/// Whether the operand is a special register with that effect, as %tid.x is with ReadsThreadIndex.
bool isSpecialRegister(const Operand &operand, Effect effect);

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
  const size_t first = hasResult(instruction) && rolesOf(instruction) == Roles::Result;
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
