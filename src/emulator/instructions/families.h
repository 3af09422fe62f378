#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder &);
  bool endsBlock = false;
};

using Family = std::span<const Opcode>;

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

/// Null if no family has it.
const Opcode *findOpcode(const ptx::Instruction &instruction);

} // namespace hone::emulator
