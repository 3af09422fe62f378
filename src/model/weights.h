#pragma once

#include "ptx/body.h"

namespace hone::model {

/// An instruction as the table of weights names it: its opcode, its modifiers, and words for its operands.
class InstructionForm {
public:
  InstructionForm(const ptx::Instruction &instruction, bool reusesDivisor);

  /// The machine instructions that ptxas makes of it.
  float weight() const;
  /// Of it and the instruction that feeds it, if ptxas combines the two.
  std::optional<float> weightWith(const InstructionForm &producer) const;

private:
  bool matches(std::string_view name) const;
  std::optional<float> lookUp(const InstructionForm *producer) const;

  ptx::Opcode opcode_;
  std::vector<std::string_view> words_;
};

} // namespace hone::model
