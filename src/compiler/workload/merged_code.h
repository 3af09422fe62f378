#pragma once

#include "compiler/schedule/members.h"

namespace hone::workload {

/// How often a kernel's code would be there once threads are merged.
class MergedCode {
public:
  explicit MergedCode(schedule::Members members);

  const schedule::Members &members() const { return members_; }
  /// The factors along which the members go through the block one after another.
  schedule::FactorSet inTurn(const llvm::BasicBlock &block) const { return inTurn_.lookup(&block); }
  /// Whether it is an access that the members make together, so that they may join or share it.
  bool canShare(const llvm::Instruction &access) const;
  /// Addresses that are a constant apart take one instruction between them.
  unsigned copiesOf(const llvm::Instruction &instruction) const;
  /// Those of its copies that hold registers at the same time.
  unsigned liveCopiesOf(const llvm::Instruction &instruction) const;

private:
  schedule::FactorSet computedAlong(const llvm::Instruction &instruction) const;

  schedule::Members members_;
  llvm::DenseMap<const llvm::BasicBlock *, schedule::FactorSet> inTurn_, masked_;
};

} // namespace hone::workload
