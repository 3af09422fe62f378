#pragma once

#include "model/control_flow.h"

namespace hone::model {

/// Which of a body's reachable instructions write and read each register, and what that tells of its value.
class DataFlow {
public:
  DataFlow(const ptx::Body &body, const ControlFlow &flow);

  // Indices of instructions, in the flow's order. Both are empty unless the operand is a register.
  const std::vector<size_t> &writers(const ptx::Operand &operand) const { return of(operand).writers; }
  const std::vector<size_t> &readers(const ptx::Operand &operand) const { return of(operand).readers; }

  /// The only instruction that writes it, or null.
  const ptx::Instruction *definition(const ptx::Operand &operand) const;
  bool isWrittenInLoop(const ptx::Operand &operand, unsigned head) const;
  /// Whether it may differ between the lanes of a warp.
  bool varies(const ptx::Operand &operand) const;
  /// A power of two that divides it. Variables are taken to start at 0.
  unsigned alignment(const ptx::Operand &operand) const;

private:
  static constexpr unsigned maxAlignment = 256;

  struct Register {
    std::vector<size_t> writers, readers;
    bool varies = false;
    unsigned alignment = maxAlignment;
  };

  const Register &of(const ptx::Operand &operand) const {
    return operand.kind == ptx::Operand::Kind::Register ? registers_[operand.index] : registers_.back();
  }
  unsigned alignmentOfResult(const ptx::Instruction &instruction) const;
  void propagate();

  const ptx::Body &body_;
  const ControlFlow &flow_;
  /// The last stands for all other operands.
  std::vector<Register> registers_;
};

} // namespace hone::model
