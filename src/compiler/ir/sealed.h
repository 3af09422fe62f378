#pragma once

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Instructions.h>

namespace hone::ir {

/// An operation hidden from LLVM as a call to a pure function, "hone.sealed.NAME". It means what the
/// hardware does, for all operands.
class Sealed {
public:
  /// Replaces `operation`, an arithmetic instruction, a cast or a call to an intrinsic, by its sealed call.
  static Sealed seal(llvm::Instruction &operation);
  static std::optional<Sealed> match(llvm::Value *value);

  llvm::CallInst &call() const { return *call_; }
  /// The operation's opcode, which is Instruction::Call for an intrinsic.
  unsigned opcode() const;
  /// The intrinsic's name, if it is one.
  llvm::StringRef intrinsic() const;
  bool isIntegerDivision() const { return llvm::Instruction::isIntDivRem(opcode()); }
  bool isShift() const { return llvm::Instruction::isShift(opcode()); }
  /// Whether the result is not defined to the last bit, so that only the hardware knows it.
  bool isApproximate() const;

  /// The result for these operands, or null unless it is certain to be the hardware's.
  llvm::Constant *fold(llvm::ArrayRef<llvm::Constant *> operands) const;

  /// The plain operation, in no block yet.
  llvm::Instruction *createPlain() const;
  /// Puts the plain operation in the call's place.
  void reveal() const;

private:
  explicit Sealed(llvm::CallInst *call) : call_(call) {}
  llvm::CallInst *call_;
};

/// Whether LLVM defines a shift or an integer division for all these right operands.
bool isDefinedFor(unsigned opcode, const llvm::ConstantRange &right);

/// The minimum or maximum that the back end would make of a choice such as `x < 1 ? x : 1`, if any. Unlike
/// the choice, it may flush a denormal.
llvm::Intrinsic::ID impliedExtreme(llvm::Instruction &choice);

} // namespace hone::ir
