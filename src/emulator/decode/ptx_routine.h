#pragma once

#include "emulator/machine/code.h"
#include "ptx/body.h"

namespace hone::emulator {

using ptx::Opcode;

/// A routine with the PTX that it is decoded from. An instruction's number is its index in the body.
struct PtxRoutine final : Routine {
  /// Throws if the function's body is malformed.
  PtxRoutine(const ptx::Module &module, const ptx::Function &function);

  /// Gives the line of the PTX if that has no positions.
  std::string describeLine(unsigned index) const override;

  const ptx::Module *module;
  const ptx::Function *function;
  ptx::Body body;
};

} // namespace hone::emulator
