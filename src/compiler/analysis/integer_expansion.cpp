// Given    sext i32 {256*ctaid.x + tid.x, +, 1024}<loop> to i64
// gives    256*ctaid.x + tid.x + 1024*trip
//
// Sums, products and truncations keep a congruence whatever wraps. Only an extension needs more: it is exact
// if its operand's polynomial stays in the narrow type's range, or if ScalarEvolution knows that it cannot
// wrap. Otherwise only the low bits are claimed.

#include "compiler/analysis/integer_expansion.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

using namespace llvm;

namespace hone::analysis {
namespace {

/// Powers of sums, as in a hash, would otherwise grow without limit.
bool isSmall(const Polynomial &polynomial) {
  constexpr size_t maxTerms = 32, maxDegree = 5;
  return polynomial.terms().size() <= maxTerms &&
         all_of(polynomial.terms(), [](const Term &term) { return term.monomial.size() <= maxDegree; });
}

bool isRegular(const Variable &variable) {
  return variable.kind == Variable::Kind::Index || variable.kind == Variable::Kind::Counter;
}

Congruence add(const Congruence &left, const Congruence &right) {
  return {left.polynomial + right.polynomial, std::min(left.bits, right.bits)};
}

Congruence multiply(const Congruence &left, const Congruence &right) {
  return {left.polynomial * right.polynomial, std::min(left.bits, right.bits)};
}

} // namespace

unsigned IntegerExpansion::widthOf(const SCEV *value) const {
  return evolution_.getTypeSizeInBits(value->getType());
}

Congruence IntegerExpansion::congruent(const SCEV *value) {
  assert(value->getType()->isIntegerTy() && "a pointer's base must be taken off first");
  if (const auto known = congruent_.find(value); known != congruent_.end())
    return known->second;
  const unsigned width = widthOf(value);
  const std::optional<Congruence> expanded = expand(value);
  const Congruence result =
      expanded && isSmall(expanded->polynomial)
          ? Congruence{expanded->polynomial.reduced(width), std::min(expanded->bits, width)}
          : Congruence{variables_.opaque(*value), width};
  return congruent_[value] = result;
}

std::optional<Congruence> IntegerExpansion::expand(const SCEV *value) {
  const unsigned width = widthOf(value);
  const ArrayRef<const SCEV *> operands = value->operands();
  switch (value->getSCEVType()) {
  case scConstant:
    return Congruence{Integer(cast<SCEVConstant>(value)->getAPInt()), width};
  case scTruncate:
    return congruent(operands.front());
  case scSignExtend:
  case scZeroExtend:
    return expandExtension(value);
  case scAddExpr: {
    Congruence sum{0, width};
    for (const SCEV *operand : operands)
      sum = add(sum, congruent(operand));
    return sum;
  }
  case scMulExpr: {
    Congruence product{1, width};
    for (const SCEV *operand : operands)
      if (product = multiply(product, congruent(operand)); !isSmall(product.polynomial))
        return std::nullopt;
    // An index that is right in 32 bits, times 4, is right in 34.
    if (const auto *scale = dyn_cast<SCEVConstant>(operands.front()))
      product.bits += scale->getAPInt().countr_zero();
    return product;
  }
  case scAddRecExpr: {
    const auto *recurrence = cast<SCEVAddRecExpr>(value);
    if (!recurrence->isAffine())
      return std::nullopt;
    const Congruence start = congruent(operands[0]), step = congruent(operands[1]);
    return add(start, multiply(step, {variables_.counter(*recurrence->getLoop()), width}));
  }
  case scUDivExpr: {
    const auto *constant = dyn_cast<SCEVConstant>(operands[1]);
    if (!constant || constant->getAPInt().sle(1))
      return std::nullopt;
    if (const std::optional<Polynomial> dividend = exact(operands[0], false)) {
      const Integer divisor(constant->getAPInt());
      if (followsIndices(*dividend))
        return Congruence{divide(*dividend, divisor), width};
      const Polynomial remainder = *dividend - Polynomial(divisor) * variables_.opaque(*value);
      domain_.assumeNonNegative(remainder);
      domain_.assumeNonNegative(Polynomial(divisor - 1) - remainder);
    }
    return std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

std::optional<Congruence> IntegerExpansion::expandExtension(const SCEV *value) {
  const SCEV *narrow = value->operands().front();
  if (const std::optional<Polynomial> number = exact(narrow, isa<SCEVSignExtendExpr>(value)))
    return Congruence{*number, widthOf(value)};
  // An int seldom wraps, so its polynomial still tells the strides. Fewer bits are meant to, as in `i % 32`.
  const Congruence low = congruent(narrow);
  if (low.bits >= 32)
    return low.polynomial.mentions(isRegular) ? std::optional(low) : std::nullopt;
  if (isa<SCEVSignExtendExpr>(value) || low.bits < widthOf(narrow) || !followsIndices(low.polynomial))
    return std::nullopt;
  const Integer modulus = powerOfTwo(low.bits);
  return Congruence{low.polynomial - Polynomial(modulus) * divide(low.polynomial, modulus), widthOf(value)};
}

/// Whether it varies, and only with the thread's indices and their quotients.
bool IntegerExpansion::followsIndices(const Polynomial &polynomial) const {
  return !polynomial.varyingPart().isZero() && !polynomial.mentions([&](const Variable &variable) {
    return variable.kind != Variable::Kind::Index && !variables_.divisionOf(variable);
  });
}

/// Rounds down. A quotient has one form, so that `i / 640 * 640 + i % 640` is `i` again even where LLVM has
/// made `blockIdx.x / 5` of the first.
Polynomial IntegerExpansion::divide(Polynomial dividend, Integer divisor) {
  for (size_t next = 0; next < dividend.terms().size() && divisor > 1;) {
    const Integer common = gcd(abs(dividend.terms()[next++].coefficient), divisor);
    if (auto [high, low] = dividend.dividedBy({{}, common});
        common > 1 && Interval{Integer(0), common - 1}.contains(domain_.roughRangeOf(low))) {
      dividend = std::move(high);
      divisor /= common;
      next = 0;
    }
  }
  if (divisor == 1)
    return dividend;
  const Term *only = dividend.terms().size() == 1 ? &dividend.terms().front() : nullptr;
  const auto *inner = only && only->coefficient == 1 && only->monomial.size() == 1
                          ? variables_.divisionOf(*only->monomial.front())
                          : nullptr;
  Polynomial result =
      inner ? divide(inner->first, inner->second * divisor) : variables_.quotient(dividend, divisor);
  const Polynomial remainder = dividend - Polynomial(divisor) * result;
  domain_.assumeNonNegative(remainder);
  domain_.assumeNonNegative(Polynomial(divisor - 1) - remainder);
  return result;
}

std::optional<Polynomial> IntegerExpansion::exact(const SCEV *value, bool isSigned) {
  if (!value->getType()->isIntegerTy())
    return std::nullopt;
  if (const auto known = exact_.find({value, isSigned}); known != exact_.end())
    return known->second;
  std::optional<Polynomial> result = exactByRange(value, isSigned);
  if (!result)
    result = exactByFlags(value, isSigned);
  return exact_[{value, isSigned}] = result;
}

std::optional<Polynomial> IntegerExpansion::exactByRange(const SCEV *value, bool isSigned) {
  const auto [polynomial, bits] = congruent(value);
  if (bits < widthOf(value))
    return std::nullopt;
  const Integer modulus = powerOfTwo(bits), least = isSigned ? -modulus / 2 : Integer(0);
  const Interval representable{least, least + modulus - 1};
  if (representable.contains(domain_.roughRangeOf(polynomial)))
    return polynomial;
  // All its values may also have wrapped equally often, as those of an unsigned -1 have.
  const Interval range = domain_.rangeOf(polynomial);
  const Integer excess = floorDiv(range.low - least, modulus) * modulus;
  if (representable.contains({range.low - excess, range.high - excess}))
    return polynomial - excess;
  return std::nullopt;
}

std::optional<Polynomial> IntegerExpansion::exactByFlags(const SCEV *value, bool isSigned) {
  if (isa<SCEVZeroExtendExpr>(value) || (isSigned && isa<SCEVSignExtendExpr>(value)))
    return exact(value->operands().front(), isa<SCEVSignExtendExpr>(value));
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(value);
  if (!recurrence || !recurrence->isAffine() ||
      !(isSigned ? recurrence->hasNoSignedWrap() : recurrence->hasNoUnsignedWrap()))
    return std::nullopt;
  const std::optional<Polynomial> start = exact(recurrence->getStart(), isSigned),
                                  step = exact(recurrence->getOperand(1), isSigned);
  if (!start || !step)
    return std::nullopt;
  return *start + *step * variables_.counter(*recurrence->getLoop());
}

} // namespace hone::analysis
