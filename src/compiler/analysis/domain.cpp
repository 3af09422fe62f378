// Given    64*ctaid.x + 4*tid.x  where  width - 1 - 16*ctaid.x - tid.x >= 0,
// adding 4 times the constraint leaves the upper bound 4*width - 4.
//
// Every bound is found so: by adding multiples of constraints that are not negative, and then the ranges of
// the varying terms that remain. The choice of constraints affects only how tight it is.

#include "compiler/analysis/domain.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

using namespace llvm;

namespace hone::analysis {
namespace {

/// The combinations of constraints that one search may try.
constexpr size_t maxCombinations = 32;

Interval multiply(const Interval &left, const Interval &right) {
  const auto [low, high] = std::minmax(
      {left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high});
  return {low, high};
}

} // namespace

void Domain::assumeNonNegative(const Polynomial &polynomial) {
  if (is_contained(constraints_, polynomial))
    return;
  narrowRanges(polynomial);
  if (polynomial.varyingPart().isZero())
    return;
  if (is_contained(constraints_, -polynomial))
    equalities_.push_back(polynomial);
  constraints_.push_back(polynomial);
}

void Domain::narrowRanges(const Polynomial &nonNegative) {
  for (const Term &term : nonNegative.terms()) {
    if (term.monomial.size() != 1)
      continue;
    const Integer least = -roughRangeOf(nonNegative - term).high;
    Interval range = rangeOf(*term.monomial.front());
    if (term.coefficient > 0)
      range.low = std::max(range.low, ceilDiv(least, term.coefficient));
    else
      range.high = std::min(range.high, floorDiv(least, term.coefficient));
    // An empty range means that the code never runs, where any claim is true.
    if (range.low <= range.high)
      ranges_[term.monomial.front()] = range;
  }
}

const Interval &Domain::rangeOf(const Variable &variable) const {
  const auto narrowed = ranges_.find(&variable);
  return narrowed == ranges_.end() ? variable.range : narrowed->second;
}

Interval Domain::roughRangeOf(const Term &term) const {
  Interval range{term.coefficient, term.coefficient};
  for (const Variable *variable : term.monomial)
    range = multiply(range, rangeOf(*variable));
  return range;
}

Interval Domain::roughRangeOf(const Polynomial &polynomial) const {
  Interval sum;
  for (const Term &term : polynomial.terms()) {
    const Interval range = roughRangeOf(term);
    sum = {sum.low + range.low, sum.high + range.high};
  }
  return sum;
}

/// A polynomial that is at least `polynomial`, and in which the constraint has cancelled one varying term.
std::optional<Polynomial> Domain::eliminate(const Polynomial &polynomial,
                                            const Polynomial &nonNegative) const {
  for (const Term &bounded : nonNegative.terms())
    for (const Term &term : polynomial.terms()) {
      if (isUniform(bounded.monomial) || (term.coefficient < 0) == (bounded.coefficient < 0))
        continue;
      if (const std::optional<Term> ratio = term.dividedBy(bounded); ratio && roughRangeOf(*ratio).high <= 0)
        return polynomial - *ratio * nonNegative;
    }
  return std::nullopt;
}

SmallVector<Polynomial, 2> Domain::upperBoundsOf(const Polynomial &polynomial) const {
  // Later constraints come first, as those of inner loops and branches mention the outer ones' variables.
  struct Combination {
    Polynomial sum;
    size_t constraintsLeft;
  };
  SmallVector<Combination> tried = {{polynomial, constraints_.size()}};
  SmallVector<Polynomial, 2> bounds;
  for (size_t next = 0; next < tried.size(); ++next) {
    const auto [sum, constraintsLeft] = tried[next];
    const Polynomial bound = sum.uniformPart() + roughRangeOf(sum.varyingPart()).high;
    // Of two bounds that differ by a constant, one is useless.
    auto *rival =
        find_if(bounds, [&](const Polynomial &other) { return (bound - other).asConstant().has_value(); });
    if (rival == bounds.end())
      bounds.push_back(bound);
    else if (*(bound - *rival).asConstant() < 0)
      *rival = bound;
    for (size_t constraint = constraintsLeft; constraint-- > 0 && tried.size() < maxCombinations;)
      if (std::optional<Polynomial> larger = eliminate(sum, constraints_[constraint]))
        tried.push_back({std::move(*larger), constraint});
  }
  return bounds;
}

Integer Domain::upperBoundOf(const Polynomial &polynomial) const {
  Integer least = roughRangeOf(polynomial).high;
  for (const Polynomial &bound : upperBoundsOf(polynomial))
    least = std::min(least, roughRangeOf(bound).high);
  return least;
}

Interval Domain::rangeOf(const Polynomial &polynomial) const {
  return {-upperBoundOf(-polynomial), upperBoundOf(polynomial)};
}

} // namespace hone::analysis
