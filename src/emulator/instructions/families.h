#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// How the emulator runs an opcode of ptx/opcodes.def.
struct Implementation {
  Opcode opcode;
  void (*decode)(Decoder &);
  bool endsBlock = false;
};

using Family = std::span<const Implementation>;

// Each is in the file of its name.
Family asyncCopyFamily();
Family atomicFamily();
Family bitFamily();
Family collectiveFamily();
Family compareFamily();
Family controlFamily();
Family convertFamily();
Family deviceRuntimeFamily();
Family floatFamily();
Family halfFamily();
Family integerFamily();
Family hintFamily();
Family matrixFamily();
Family memoryBarrierFamily();
Family memoryFamily();
Family moveFamily();
Family systemCallFamily();
Family tensorMapFamily();
Family textureFamily();
Family videoFamily();
Family warpgroupFamily();

/// In video.cpp.
Family integerPairFamily();

/// Null if no family has it, or if the table of opcodes does not know the operation that its modifiers name.
const Implementation *findImplementation(const ptx::Instruction &instruction);

} // namespace hone::emulator
