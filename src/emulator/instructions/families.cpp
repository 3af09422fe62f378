#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

/// By opcode.
using Index = std::array<const Implementation *, static_cast<size_t>(Opcode::Unknown)>;

Index indexOf(std::initializer_list<Family> families) {
  Index index{};
  for (const Family family : families)
    for (const Implementation &implementation : family)
      index.at(static_cast<size_t>(implementation.opcode)) = &implementation;
  return index;
}

} // namespace

const Implementation *findImplementation(const ptx::Instruction &instruction) {
  static const Index anyType =
      indexOf({atomicFamily(), bitFamily(), collectiveFamily(), compareFamily(), controlFamily(),
               convertFamily(), deviceRuntimeFamily(), memoryFamily(), moveFamily(), systemCallFamily(),
               textureFamily(), videoFamily(), asyncCopyFamily(), hintFamily(), matrixFamily(),
               memoryBarrierFamily(), tensorMapFamily(), warpgroupFamily()});
  static const Index integers = indexOf({integerFamily()});
  static const Index integerPairs = indexOf({integerPairFamily()});
  static const Index floats = indexOf({floatFamily()});
  static const Index halves = indexOf({halfFamily()});

  // The checker and the register file go by the table, so nothing may run that it does not describe.
  if (rolesOf(instruction) == ptx::Roles::Unknown)
    return nullptr;
  const auto opcode = static_cast<size_t>(instruction.opcode);
  if (anyType[opcode])
    return anyType[opcode];
  if (instruction.has("u16x2") || instruction.has("s16x2"))
    return integerPairs[opcode];
  for (const std::string_view modifier : instruction.modifiers)
    if (const std::optional<ptx::Type> type = ptx::typeNamed(modifier))
      return (ptx::isHalf(*type) ? halves : ptx::isFloat(*type) ? floats : integers)[opcode];
  return nullptr;
}

} // namespace hone::emulator
