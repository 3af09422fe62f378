#include "ptx/instruction_kinds.h"

#include <charconv>

namespace hone::ptx {

using Kind = Operand::Kind;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool hasResult(const Instruction &instruction) {
  return instruction.operands.size() > 1 && instruction.operands[0].kind != Kind::Address &&
         (!isOneOf(instruction.opcode, {"bar", "barrier", "brx", "call"}) || instruction.has("red"));
}

bool isPure(const Instruction &instruction) {
  if (!hasResult(instruction) || instruction.has("cc"))
    return false;
  if (const Operand &source = instruction.operands[1]; source.kind == Kind::SpecialRegister)
    return !source.name.starts_with("%clock") && !source.name.starts_with("%globaltimer");
  return isOneOf(instruction.opcode,
                 {"mov", "add", "mul", "fma",  "mad",  "cvt",  "setp", "sub", "shl", "shr",
                  "and", "or",  "xor", "not",  "selp", "cvta", "min",  "max", "neg", "abs",
                  "div", "rem", "shf", "prmt", "bfe",  "bfi",  "rcp",  "sqrt"}) ||
         readsConstantBank(instruction);
}

bool readsConstantBank(const Instruction &instruction) {
  if (instruction.operands.size() != 2)
    return false;
  const Operand &source = instruction.operands[1];
  if (source.kind == Kind::SpecialRegister)
    return isOneOf(source.name, {"%ntid", "%nctaid"});
  return instruction.opcode == "ld" && (instruction.has("param") || instruction.has("const")) &&
         addressOf(instruction) && addressOf(instruction)->elements[0].kind != Kind::Register;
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
  unsigned bits = 32;
  if (!instruction.modifiers.empty() && !instruction.modifiers.back().empty())
    std::from_chars(instruction.modifiers.back().begin() + 1, instruction.modifiers.back().end(), bits);
  return std::clamp(bits / 8, 1U, 16U) * (instruction.has("v4") ? 4 : instruction.has("v2") ? 2 : 1);
}

} // namespace hone::ptx
