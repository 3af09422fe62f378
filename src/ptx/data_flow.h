#pragma once

#include "ptx/control_flow.h"

namespace hone::ptx {

/// Which of a body's reachable instructions write and read each register, and what that tells of its value.
class DataFlow {
public:
  DataFlow(const Body &body, const ControlFlow &flow);

  // Indices of instructions, in the flow's order. Both are empty unless the operand is a register.
  const std::vector<size_t> &writers(const Operand &operand) const { return of(operand).writers; }
  const std::vector<size_t> &readers(const Operand &operand) const { return of(operand).readers; }

  /// The only instruction that writes it, or null.
  const Instruction *definition(const Operand &operand) const;
  bool isWrittenInLoop(const Operand &operand, unsigned head) const;
  /// Whether it may differ between the lanes of a warp.
  bool varies(const Operand &operand) const;
  /// A power of two that divides it. Variables are taken to start at 0.
  unsigned alignment(const Operand &operand) const;

private:
  static constexpr unsigned maxAlignment = 256;

  struct Register {
    std::vector<size_t> writers, readers;
    bool varies = false;
    unsigned alignment = maxAlignment;
  };

  const Register &of(const Operand &operand) const {
    return operand.kind == Operand::Kind::Register ? registers_[operand.index] : registers_.back();
  }
  unsigned alignmentOfResult(const Instruction &instruction) const;
  void propagate();

  const Body &body_;
  const ControlFlow &flow_;
  /// The last stands for all other operands.
  std::vector<Register> registers_;
};

} // namespace hone::ptx
