#pragma once

#include "compiler/ir/kernel_facts.h"
#include "protocol/tables.h"

#include <llvm/IR/IRBuilder.h>

namespace hone::tables {

/// What the partial evaluator knows of a value.
struct StaticValue {
  /// The value, or for a pointer its offset from `base` as an i64. Null if the value is dynamic.
  llvm::Constant *constant = nullptr;
  /// An argument, a load of a pointer in one, or a variable. Null for a number, and for an absolute address.
  llvm::Value *base = nullptr;

  explicit operator bool() const { return constant != nullptr; }
  auto operator<=>(const StaticValue &) const = default;
};

/// Computes instructions from the launch's facts and the snapshot, to the bits that the hardware would give,
/// and remembers which bytes it has used.
class StaticEvaluator {
public:
  explicit StaticEvaluator(llvm::Function &kernel);

  /// Whether the snapshot has something of this argument or variable.
  bool isTable(const llvm::Value *root) const;

  /// Evaluates a constant or an argument.
  StaticValue evaluate(llvm::Value *value) const;
  /// Evaluates an instruction. `operands` has one value for each operand, but none for a callee. The result
  /// may be dynamic.
  StaticValue evaluate(llvm::Instruction &instruction, llvm::ArrayRef<StaticValue> operands);

  /// Makes the value for code in the builder's function, which has the kernel's parameters.
  static llvm::Value *materialize(llvm::IRBuilderBase &builder, StaticValue value, llvm::Type *type);

  /// The runs of bytes that loads have read, sorted, and each within one piece of the snapshot.
  protocol::TableBytes usedBytes() const;

private:
  StaticValue load(llvm::LoadInst &load, StaticValue address);
  StaticValue loadField(llvm::LoadInst &load, const llvm::Argument &argument, int64_t offset) const;
  StaticValue stepPointer(const llvm::GetElementPtrInst &step, llvm::ArrayRef<StaticValue> operands) const;
  StaticValue pointerTo(llvm::Value *base, int64_t offset) const;

  const llvm::DataLayout &layout_;
  llvm::IntegerType *offsetType_;
  const ir::KnownFacts facts_;
  const std::vector<std::string> variables_;
  const protocol::TableBytes snapshot_;
  /// For each byte of each piece, whether a load has read it.
  std::vector<std::vector<bool>> used_;
  /// For each pointer in a struct argument, the one load that stands for all of its loads.
  std::map<protocol::Place, llvm::Value *> fields_;
};

} // namespace hone::tables
