#include "model/instruction_traits.h"

namespace hone::model {

using Kind = ptx::Operand::Kind;

bool hasAny(const ptx::Instruction &instruction, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return instruction.has(word); });
}

bool isFoldable(const ptx::Instruction &instruction) {
  using enum Opcode;
  if (instruction.operands.size() < 2 || !hasResult(instruction) || instruction.has("cc"))
    return false;
  if (const ptx::Operand &source = instruction.operands[1]; source.kind == Kind::SpecialRegister)
    return !isSpecialRegister(source, ptx::Effect::ReadsClock);
  return instruction.is(Mov, Add, Mul, Fma, Mad, Cvt, Setp, Sub, Shl, Shr, And, Or, Xor, Not, Selp, Cvta, Min,
                        Max, Neg, Abs, Div, Rem, Shf, Prmt, Bfe, Bfi, Rcp, Sqrt) ||
         readsConstantBank(instruction);
}

bool readsConstantBank(const ptx::Instruction &instruction) {
  if (instruction.operands.size() != 2)
    return false;
  if (isSpecialRegister(instruction.operands[1], ptx::Effect::ReadsLaunchSize))
    return true;
  return instruction.opcode == Opcode::Ld && (instruction.has("param") || instruction.has("const")) &&
         addressOf(instruction) && addressOf(instruction)->elements[0].kind != Kind::Register;
}

} // namespace hone::model
