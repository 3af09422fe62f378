#pragma once

#include "ptx/instruction_kinds.h"

namespace hone::model {

using ptx::Opcode;

/// Whether it has one of these modifiers.
bool hasAny(const ptx::Instruction &instruction, std::initializer_list<std::string_view> words);

/// Whether the model follows what ptxas does to it: sharing, removing and fusing. It then has a result that
/// follows from at least one source, and does nothing else. Rarer arithmetic always costs its weight.
bool isFoldable(const ptx::Instruction &instruction);

/// Whether it reads a parameter, a constant or a size of the launch from a place that is known beforehand.
bool readsConstantBank(const ptx::Instruction &instruction);

} // namespace hone::model
