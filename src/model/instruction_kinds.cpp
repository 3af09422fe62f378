#include "model/instruction_kinds.h"

#include <charconv>

namespace hone::model {

using Kind = ptx::Operand::Kind;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool hasResult(const ptx::Instruction &instruction) {
  return instruction.operands.size() > 1 && instruction.operands[0].kind != Kind::Address &&
         (!isOneOf(instruction.opcode, {"bar", "barrier", "brx", "call"}) || instruction.has("red"));
}

bool isPure(const ptx::Instruction &instruction) {
  if (!hasResult(instruction) || instruction.has("cc"))
    return false;
  if (const ptx::Operand &source = instruction.operands[1]; source.kind == Kind::SpecialRegister)
    return !source.name.starts_with("%clock") && !source.name.starts_with("%globaltimer");
  return isOneOf(instruction.opcode,
                 {"mov", "add", "mul", "fma",  "mad",  "cvt",  "setp", "sub", "shl", "shr",
                  "and", "or",  "xor", "not",  "selp", "cvta", "min",  "max", "neg", "abs",
                  "div", "rem", "shf", "prmt", "bfe",  "bfi",  "rcp",  "sqrt"}) ||
         readsConstantBank(instruction);
}

bool readsConstantBank(const ptx::Instruction &instruction) {
  if (instruction.operands.size() != 2)
    return false;
  const ptx::Operand &source = instruction.operands[1];
  if (source.kind == Kind::SpecialRegister)
    return isOneOf(source.name, {"%ntid", "%nctaid"});
  return instruction.opcode == "ld" && (instruction.has("param") || instruction.has("const")) &&
         addressOf(instruction) && addressOf(instruction)->elements[0].kind != Kind::Register;
}

const ptx::Operand *addressOf(const ptx::Instruction &instruction) {
  const auto found = std::ranges::find(instruction.operands, Kind::Address, &ptx::Operand::kind);
  return found == instruction.operands.end() || found->elements.empty() ? nullptr : &*found;
}

bool hasShortAddress(const ptx::Instruction &instruction) {
  for (const std::string_view modifier : instruction.modifiers)
    if (const std::optional<ptx::Space> space = ptx::spaceNamed(modifier))
      return space != ptx::Space::Global;
  return false;
}

unsigned bytesAccessed(const ptx::Instruction &instruction) {
  unsigned bits = 32;
  if (!instruction.modifiers.empty() && !instruction.modifiers.back().empty())
    std::from_chars(instruction.modifiers.back().begin() + 1, instruction.modifiers.back().end(), bits);
  return std::clamp(bits / 8, 1U, 16U) * (instruction.has("v4") ? 4 : instruction.has("v2") ? 2 : 1);
}

} // namespace hone::model
