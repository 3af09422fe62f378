#include "ptx/instruction_kinds.h"

#include "ptx/special_registers.h"

#include <ranges>

namespace hone::ptx {

using Kind = Operand::Kind;

bool hasResult(const Instruction &instruction) {
  return !instruction.operands.empty() && instruction.operands[0].kind != Kind::Address &&
         rolesOf(instruction) != Roles::Sources;
}

bool isSpecialRegister(const Operand &operand, Effect effect) {
  return operand.kind == Kind::SpecialRegister && effectOfSpecialRegister(operand.name) == effect;
}

const Operand *addressOf(const Instruction &instruction) {
  const auto found = std::ranges::find(instruction.operands, Kind::Address, &Operand::kind);
  return found == instruction.operands.end() || found->elements.empty() ? nullptr : &*found;
}

bool hasShortAddress(const Instruction &instruction) {
  for (const std::string_view modifier : instruction.modifiers)
    if (const std::optional<Space> space = spaceNamed(modifier))
      return space != Space::Global;
  return false;
}

unsigned bytesAccessed(const Instruction &instruction) {
  const unsigned elements = instruction.has("v8")   ? 8
                            : instruction.has("v4") ? 4
                            : instruction.has("v2") ? 2
                                                    : 1;
  for (const std::string_view modifier : std::views::reverse(instruction.modifiers))
    if (const std::optional<Type> type = typeNamed(modifier))
      return elements * sizeOf(*type);
  return elements * sizeOf(Type::B32);
}

} // namespace hone::ptx
