#pragma once

#include "compiler/schedule/shapes.h"

#include <map>

namespace hone::schedule {

/// A bit for each of a schedule's factors.
using FactorSet = unsigned;

/// The program's threads that one thread works for, and what they have in common. A member's number has a
/// digit for each factor, the first the lowest.
class Members {
public:
  /// What happens at the end of a block where they may part.
  struct Split {
    const Region *region;
    /// Those along which they may.
    FactorSet factors;
    Region::Way way;
  };

  llvm::ArrayRef<Factor> factors() const { return factors_; }
  const Shapes &shapes(size_t factor) const { return *shapes_[factor]; }
  FactorSet all() const { return (1U << factors_.size()) - 1; }
  FactorSet ofBlocks() const;

  /// The factors along which the value differs.
  FactorSet factorsOf(const llvm::Value *value) const;
  unsigned count(FactorSet factors) const;
  /// The members whose other digits are 0.
  llvm::SmallVector<unsigned, 16> along(FactorSet factors) const;
  /// The member with the same digits for these factors, and 0 for the others.
  unsigned project(unsigned member, FactorSet factors) const;
  unsigned digitOf(unsigned member, size_t factor) const;
  /// How far its index is from the first member's.
  unsigned offsetOf(unsigned member, unsigned axis) const;

  /// For the members along `factors`.
  std::optional<Split> splitAt(const llvm::BasicBlock &block, FactorSet factors) const;
  /// All that there are for all members.
  llvm::SmallVector<Split> splits() const;

private:
  friend class Variation;

  llvm::ArrayRef<llvm::BasicBlock *> blocks_;
  llvm::SmallVector<Factor> factors_;
  llvm::SmallVector<const Shapes *> shapes_;
};

/// How a kernel's values vary between threads. It keeps what it has found, for the next schedule.
class Variation {
public:
  Variation(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, bool keepsConvergence);

  Members membersOf(const Schedule &schedule);
  Shapes shapesIn(const Group &group) { return {regions_, evolution_, group}; }

private:
  Regions regions_;
  llvm::ScalarEvolution &evolution_;
  std::map<Factor, Shapes> byFactor_;
};

} // namespace hone::schedule
