#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hone::transforms {

/// An operation whose operands may be combined in any order and grouping.
struct Reduction {
  llvm::AtomicRMWInst::BinOp operation;
  llvm::Type *type;

  /// For an order-free atomic that is normalised, or an integer's sum, extreme or bitwise operation. A
  /// difference counts as a sum.
  static std::optional<Reduction> of(const llvm::Instruction &instruction);

  llvm::Constant *identity() const;
  llvm::Value *combine(llvm::IRBuilderBase &builder, llvm::Value *left, llvm::Value *right) const;
  /// Gives each of so many neighbouring lanes the result over all of them. `mask` names them.
  llvm::Value *combineLanes(llvm::IRBuilderBase &builder, llvm::Value *value, unsigned lanes,
                            llvm::Value *mask) const;

  bool operator==(const Reduction &) const = default;
};

/// Whether it is neither volatile nor confined to a scope.
inline bool isPlainAtomic(const llvm::AtomicRMWInst &atomic) {
  return !atomic.isVolatile() && atomic.getSyncScopeID() == llvm::SyncScope::System;
}

/// Makes a sum of each atomic that is one: a difference, or a count that wraps where an integer does.
void normalizeAtomics(llvm::Function &kernel);

/// Applies one of the shuffles for 32-bit integers to a number of up to 64 bits.
llvm::Value *createShuffle(llvm::IRBuilderBase &builder, llvm::Intrinsic::ID shuffle, llvm::Value *mask,
                           llvm::Value *value, unsigned lane);

} // namespace hone::transforms
