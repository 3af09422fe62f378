#include "compiler/analysis/polynomial.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

using namespace llvm;

namespace hone::analysis {
namespace {

bool hasLowerNumber(const Variable *left, const Variable *right) { return left->number < right->number; }

/// The order of terms: by their variables' numbers, with the constant last.
bool comesBefore(const Monomial &left, const Monomial &right) {
  if (left.empty() || right.empty())
    return !left.empty();
  return std::ranges::lexicographical_compare(left, right, hasLowerNumber);
}

} // namespace

Integer powerOfTwo(unsigned exponent) {
  return Integer(APInt::getOneBitSet(std::max(exponent + 2, 64U), exponent));
}

bool isUniform(const Monomial &monomial) {
  return all_of(monomial, [](const Variable *variable) { return variable->kind == Variable::Kind::Uniform; });
}

std::optional<Term> Term::dividedBy(const Term &divisor) const {
  if (!std::ranges::includes(monomial, divisor.monomial, hasLowerNumber) ||
      coefficient % divisor.coefficient != 0)
    return std::nullopt;
  Term quotient{{}, coefficient / divisor.coefficient};
  std::ranges::set_difference(monomial, divisor.monomial, std::back_inserter(quotient.monomial),
                              hasLowerNumber);
  return quotient;
}

void Polynomial::add(const Term &term) {
  Term *place = std::ranges::lower_bound(terms_, term.monomial, comesBefore, &Term::monomial);
  if (place == terms_.end() || place->monomial != term.monomial)
    place = terms_.insert(place, term);
  else
    place->coefficient += term.coefficient;
  if (place->coefficient == 0)
    terms_.erase(place);
}

std::optional<Integer> Polynomial::asConstant() const {
  if (isZero())
    return Integer(0);
  return terms_.front().monomial.empty() ? std::optional(terms_.front().coefficient) : std::nullopt;
}

bool Polynomial::mentions(function_ref<bool(const Variable &)> test) const {
  return any_of(terms_, [&](const Term &term) { return any_of(make_pointee_range(term.monomial), test); });
}

Polynomial Polynomial::uniformPart() const {
  Polynomial part;
  copy_if(terms_, std::back_inserter(part.terms_), [](const Term &term) { return isUniform(term.monomial); });
  return part;
}

std::pair<Polynomial, Polynomial> Polynomial::dividedBy(const Term &divisor) const {
  Polynomial quotient, rest;
  for (const Term &term : terms_)
    if (const std::optional<Term> divided = term.dividedBy(divisor))
      quotient.add(*divided);
    else
      rest.add(term);
  return {quotient, rest};
}

Polynomial Polynomial::substitute(function_ref<Polynomial(const Variable &)> replacement) const {
  Polynomial sum;
  for (const Term &term : terms_) {
    Polynomial product = term.coefficient;
    for (const Variable *variable : term.monomial)
      product = product * replacement(*variable);
    sum = std::move(sum) + product;
  }
  return sum;
}

Polynomial Polynomial::substitute(const Variable &variable, const Polynomial &replacement) const {
  return substitute([&](const Variable &met) { return &met == &variable ? replacement : Polynomial(met); });
}

Polynomial Polynomial::reduced(unsigned bits) const {
  const Integer half = powerOfTwo(bits - 1);
  Polynomial result;
  for (const Term &term : terms_)
    if (-half <= term.coefficient && term.coefficient < half)
      result.add(term);
    else
      result.add({term.monomial, mod(term.coefficient + half, half * 2) - half});
  return result;
}

Polynomial operator+(Polynomial left, const Polynomial &right) {
  for (const Term &term : right.terms_)
    left.add(term);
  return left;
}

Polynomial operator-(Polynomial left, const Polynomial &right) {
  for (const Term &term : right.terms_)
    left.add({term.monomial, -term.coefficient});
  return left;
}

Polynomial operator*(const Polynomial &left, const Polynomial &right) {
  Polynomial product;
  for (const Term &first : left.terms_)
    for (const Term &second : right.terms_) {
      Term term{{}, first.coefficient * second.coefficient};
      std::ranges::merge(first.monomial, second.monomial, std::back_inserter(term.monomial), hasLowerNumber);
      product.add(term);
    }
  return product;
}

bool Polynomial::operator==(const Polynomial &other) const { return !(*this < other) && !(other < *this); }

bool Polynomial::operator<(const Polynomial &other) const {
  return std::ranges::lexicographical_compare(terms_, other.terms_, [](const Term &left, const Term &right) {
    return left.monomial == right.monomial ? left.coefficient < right.coefficient
                                           : comesBefore(left.monomial, right.monomial);
  });
}

raw_ostream &operator<<(raw_ostream &out, const Polynomial &polynomial) {
  if (polynomial.isZero())
    return out << "0";
  for (const auto [position, term] : enumerate(polynomial.terms())) {
    const bool isNegative = term.coefficient < 0;
    out << (position == 0 ? (isNegative ? "-" : "") : (isNegative ? " - " : " + "));
    ListSeparator times("*");
    if (abs(term.coefficient) != 1 || term.monomial.empty())
      out << times << abs(term.coefficient);
    for (const Variable *variable : term.monomial)
      out << times << variable->name;
  }
  return out;
}

double toDouble(const Integer &number) {
  return static_cast<double>(static_cast<int64_t>(std::clamp(number, -powerOfTwo(40), powerOfTwo(40))));
}

} // namespace hone::analysis
