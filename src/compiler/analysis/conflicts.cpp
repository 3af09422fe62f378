// Given    100*y + x = 100*y' + x'  with x and x' from 0 to 99,
// x - x' is a multiple of 100 that lies between -99 and 99. So x = x', and y = y'.
//
// Two accesses meet where their offsets are equal. That equation is split in this way, as a number is into
// digits, until it has no solution or says that a variable is the same in both threads. The modulus may be
// symbolic, as in `width*y + x`.

#include "compiler/analysis/conflicts.h"

using namespace llvm;

namespace hone::analysis {
namespace {

/// `left - right + offset + s = 0` for some s in `slack`. The variables of `left` are the first thread's,
/// those of `right` the second's, and `offset` is uniform.
struct Equation {
  Polynomial left, right, offset;
  Interval slack;
};

/// Puts in the value of each variable that has only one.
Polynomial withoutFixedVariables(const Polynomial &polynomial, const Domain &domain) {
  return polynomial.substitute([&](const Variable &variable) {
    const Interval &range = domain.rangeOf(variable);
    return range.isPoint() ? Polynomial(range.low) : Polynomial(variable);
  });
}

/// The uniform factors of the equation's terms, the largest first.
SmallVector<Term> strides(const Equation &equation) {
  SmallVector<Term> found;
  for (const Term &term : concat<const Term>(equation.left.terms(), equation.right.terms())) {
    Term stride{{}, abs(term.coefficient)};
    copy_if(term.monomial, std::back_inserter(stride.monomial),
            [](const Variable *variable) { return isUniform({variable}); });
    if (none_of(found, [&](const Term &other) { return Polynomial(other) == stride; }))
      found.push_back(stride);
  }
  sort(found, [](const Term &left, const Term &right) {
    return left.monomial.size() != right.monomial.size() ? left.monomial.size() > right.monomial.size()
                                                         : left.coefficient > right.coefficient;
  });
  return found;
}

} // namespace

/// Draws conclusions from the assumption that two threads touch one byte.
class ConflictFinder::Proof {
public:
  Proof(ConflictFinder &finder, const AffineAccess &first, const AffineAccess &second)
      : finder_(finder), first_(first), second_(second) {}

  Axes openAxes() {
    // Either access may be at any of its bytes.
    const Interval bytes{1 - Integer(static_cast<int64_t>(second_.access.size)),
                         Integer(static_cast<int64_t>(first_.access.size)) - 1};
    solveModulo(equate(first_.offset, second_.offset, bytes),
                powerOfTwo(std::min(first_.bits, second_.bits)));
    for (const Polynomial &zero : first_.domain.equalities())
      if (is_contained(second_.domain.equalities(), zero))
        solve(equate(zero, zero, {}));

    Axes open;
    for (unsigned axis = 0; axis < axisCount && !isImpossible_; ++axis) {
      const Variable &index = finder_.variables_.index(axis);
      const Interval &mine = first_.domain.rangeOf(index), &theirs = second_.domain.rangeOf(index);
      open[axis] = !equal_[axis] && !(mine.isPoint() && mine.contains(theirs));
    }
    return open;
  }

private:
  Equation equate(const Polynomial &mine, const Polynomial &theirs, const Interval &slack) const {
    // Only what varies, or a symbol that is fixed on one side would no longer cancel.
    const Polynomial left = withoutFixedVariables(mine.varyingPart(), first_.domain),
                     right = withoutFixedVariables(theirs.varyingPart(), second_.domain);
    return {left.varyingPart(), right.varyingPart(),
            (mine + left).uniformPart() - (theirs + right).uniformPart(), slack};
  }

  ArrayRef<Polynomial> upperBounds(const AffineAccess &access, const Polynomial &polynomial) {
    const auto [entry, isNew] = finder_.upperBounds_[&access].try_emplace(polynomial);
    if (isNew)
      entry->second = access.domain.upperBoundsOf(polynomial);
    return entry->second;
  }

  /// A number that `left - right + offset` does not exceed.
  Integer upperBound(const Polynomial &left, const Polynomial &right, const Polynomial &offset) {
    std::optional<Integer> least;
    for (const Polynomial &mine : upperBounds(first_, left))
      for (const Polynomial &theirs : upperBounds(second_, -right)) {
        // Both domains hold, so either bounds what is uniform.
        const Polynomial sum = mine + theirs + offset;
        const Integer bound =
            std::min(first_.domain.roughRangeOf(sum).high, second_.domain.roughRangeOf(sum).high);
        least = least ? std::min(*least, bound) : bound;
      }
    return *least;
  }

  /// Bounds of the equation's left-hand side plus `extra`.
  Integer highest(const Equation &equation, const Polynomial &extra = {}) {
    return upperBound(equation.left, equation.right, equation.offset + extra) + equation.slack.high;
  }
  Integer lowest(const Equation &equation, const Polynomial &extra = {}) {
    return equation.slack.low - upperBound(-equation.left, -equation.right, -(equation.offset + extra));
  }

  /// Given that the left-hand side is a multiple of the modulus, which one, if only one is in its range.
  std::optional<Integer> onlyMultiple(const Equation &equation, const Term &modulus) {
    if (!modulus.monomial.empty()) {
      const bool isZero = highest(equation, -Polynomial(modulus)) < 0 && lowest(equation, modulus) > 0;
      return isZero ? std::optional(Integer(0)) : std::nullopt;
    }
    const Integer first = ceilDiv(lowest(equation), modulus.coefficient),
                  last = floorDiv(highest(equation), modulus.coefficient);
    isImpossible_ |= first > last;
    return first == last ? std::optional(first) : std::nullopt;
  }

  void solveModulo(Equation equation, const Integer &modulus) {
    if (const std::optional<Integer> multiple = onlyMultiple(equation, {{}, modulus})) {
      equation.offset = equation.offset - *multiple * modulus;
      solve(equation);
    }
  }

  void solve(const Equation &equation) {
    isImpossible_ = isImpossible_ || highest(equation) < 0 || lowest(equation) > 0;
    if (isImpossible_)
      return;
    const bool hasSlack = equation.slack.low != 0 || equation.slack.high != 0;
    if (equation.left == equation.right && equation.left.terms().size() == 1 && equation.offset.isZero() &&
        !hasSlack) {
      const Monomial &only = equation.left.terms().front().monomial;
      if (only.size() == 1) {
        if (only.front()->kind == Variable::Kind::Index)
          equal_.set(only.front()->number);
        return;
      }
    }
    for (const Term &stride : strides(equation)) {
      if (Polynomial(stride) == 1)
        continue;
      const auto [highLeft, lowLeft] = equation.left.dividedBy(stride);
      const auto [highRight, lowRight] = equation.right.dividedBy(stride);
      const auto [highOffset, lowOffset] = equation.offset.dividedBy(stride);
      const std::optional<Integer> carry =
          onlyMultiple({lowLeft, lowRight, lowOffset, equation.slack}, stride);
      if (isImpossible_)
        return;
      if (carry) {
        solve({lowLeft, lowRight, lowOffset - Polynomial(*carry) * stride, equation.slack});
        solve({highLeft, highRight, highOffset + *carry, {}});
        return;
      }
    }
  }

  ConflictFinder &finder_;
  const AffineAccess &first_, &second_;
  /// The two never meet.
  bool isImpossible_ = false;
  /// Both threads have the same index along these.
  Axes equal_;
};

Axes ConflictFinder::axesOfConflict(const AffineAccess &first, const AffineAccess &second) {
  if (!haveSameBase(first, second) || first.access.size == 0 || second.access.size == 0)
    return Axes().set();
  return Proof(*this, first, second).openAxes();
}

bool areInDifferentObjects(const AffineAccess &first, const AffineAccess &second,
                           const ir::KnownFacts &facts) {
  if (isa<GlobalVariable>(first.base) && isa<GlobalVariable>(second.base))
    return first.base != second.base;
  const std::optional<Groups> left = groupsOf(first.access, facts), right = groupsOf(second.access, facts);
  return left && right && (*left & *right).none();
}

} // namespace hone::analysis
