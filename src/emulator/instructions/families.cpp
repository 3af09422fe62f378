#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

using Index = std::unordered_map<std::string_view, const Opcode *>;

Index indexOf(std::initializer_list<Family> families) {
  Index index;
  for (const Family family : families)
    for (const Opcode &opcode : family)
      index[opcode.name] = &opcode;
  return index;
}

const Opcode *lookUp(const Index &index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

} // namespace

const Opcode *findOpcode(const ptx::Instruction &instruction) {
  // Never destroyed, as a kernel may first be launched from an exit handler.
  static const Index &anyType =
      *new Index(indexOf({atomicFamily(), bitFamily(), collectiveFamily(), compareFamily(), controlFamily(),
                          convertFamily(), deviceRuntimeFamily(), memoryFamily(), moveFamily(),
                          systemCallFamily(), textureFamily(), videoFamily(), asyncCopyFamily(), hintFamily(),
                          matrixFamily(), memoryBarrierFamily(), tensorMapFamily(), warpgroupFamily()}));
  static const Index &integers = *new Index(indexOf({integerFamily()}));
  static const Index &integerPairs = *new Index(indexOf({integerPairFamily()}));
  static const Index &floats = *new Index(indexOf({floatFamily()}));
  static const Index &halves = *new Index(indexOf({halfFamily()}));

  if (const Opcode *opcode = lookUp(anyType, instruction.opcode))
    return opcode;
  if (instruction.has("u16x2") || instruction.has("s16x2"))
    return lookUp(integerPairs, instruction.opcode);
  for (const std::string_view modifier : instruction.modifiers)
    if (const std::optional<ptx::Type> type = ptx::typeNamed(modifier))
      return lookUp(ptx::isHalf(*type)    ? halves
                    : ptx::isFloat(*type) ? floats
                                          : integers,
                    instruction.opcode);
  return nullptr;
}

} // namespace hone::emulator
