#pragma once

#include "jit/part_assembler.h"

namespace hone::jit {

/// Whether the two differ in nothing but their names.
bool haveSameMachineCode(const AssembledPart &first, const AssembledPart &second);

} // namespace hone::jit
