#pragma once

#include "compiler/analysis/polynomial.h"

#include <llvm/ADT/DenseMap.h>

namespace hone::analysis {

/// What is known of the variables wherever one instruction runs: a range for each, and inequalities such as
/// `16*ctaid.x + tid.x < width`. Its bounds always hold, but need not be the tightest.
class Domain {
public:
  /// Adds `polynomial >= 0`.
  void assumeNonNegative(const Polynomial &polynomial);

  const Interval &rangeOf(const Variable &variable) const;
  Interval rangeOf(const Polynomial &polynomial) const;
  /// A range from those of the variables alone, which is quicker to find.
  Interval roughRangeOf(const Polynomial &polynomial) const;

  /// Uniform polynomials, each of which is at least `polynomial`. There is at least one.
  llvm::SmallVector<Polynomial, 2> upperBoundsOf(const Polynomial &polynomial) const;

  /// Varying polynomials that have one value in the whole launch, as in the body of `if (i == n - 1)`. Each
  /// is given as a difference that is 0.
  llvm::ArrayRef<Polynomial> equalities() const { return equalities_; }

private:
  Interval roughRangeOf(const Term &term) const;
  Integer upperBoundOf(const Polynomial &polynomial) const;
  void narrowRanges(const Polynomial &nonNegative);
  std::optional<Polynomial> eliminate(const Polynomial &polynomial, const Polynomial &nonNegative) const;

  /// Those that are narrower than the variable's own.
  llvm::DenseMap<const Variable *, Interval> ranges_;
  /// Each is at least 0.
  llvm::SmallVector<Polynomial, 0> constraints_;
  llvm::SmallVector<Polynomial, 0> equalities_;
};

} // namespace hone::analysis
