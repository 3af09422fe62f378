#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DynamicAPInt.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <string>

namespace llvm {
class Loop;
class SCEV;
} // namespace llvm

namespace hone::analysis {

/// An integer that never overflows.
using Integer = llvm::DynamicAPInt;

Integer powerOfTwo(unsigned exponent);
/// For estimates. It is cut off far beyond any address.
double toDouble(const Integer &number);

/// The integers from `low` to `high`, both included.
struct Interval {
  Integer low, high;

  bool isPoint() const { return low == high; }
  bool contains(const Interval &other) const { return low <= other.low && other.high <= high; }
};

/// An integer that an address depends on.
struct Variable {
  enum class Kind : uint8_t {
    /// One axis of threadIdx or blockIdx.
    Index,
    /// The trips that a loop has completed since the thread last entered it.
    Counter,
    /// A value that is the same for the whole launch, such as a parameter or blockDim.x.
    Uniform,
    /// Any other value, such as one that was loaded. It may depend on any index or counter.
    Irregular
  };

  Kind kind;
  /// Variables are numbered in the order in which they were met.
  unsigned number;
  std::string name;
  /// What holds wherever it has a value.
  Interval range;
  /// The loop of a counter.
  const llvm::Loop *loop = nullptr;
  /// A uniform or irregular variable is this, read as a signed number. Null for blockDim and gridDim, and for
  /// a quotient of indices.
  const llvm::SCEV *value = nullptr;
};

/// A product of variables, in the order of their numbers. The empty one is 1.
using Monomial = llvm::SmallVector<const Variable *, 2>;

/// Whether it is the same for the whole launch.
bool isUniform(const Monomial &monomial);

/// `coefficient` times `monomial`.
struct Term {
  Monomial monomial;
  Integer coefficient;

  /// Nothing if there would be a remainder.
  std::optional<Term> dividedBy(const Term &divisor) const;
};

/// A sum of terms in exact arithmetic.
class Polynomial {
public:
  Polynomial() = default;
  Polynomial(int64_t constant) : Polynomial(Integer(constant)) {}
  Polynomial(const Integer &constant) { add({{}, constant}); }
  Polynomial(const Variable &variable) { add({{&variable}, Integer(1)}); }
  Polynomial(const Term &term) { add(term); }

  /// No two have the same monomial, and none is 0. The constant, if any, is the last.
  llvm::ArrayRef<Term> terms() const { return terms_; }
  bool isZero() const { return terms_.empty(); }
  std::optional<Integer> asConstant() const;
  /// Whether it mentions a variable for which `test` holds.
  bool mentions(llvm::function_ref<bool(const Variable &)> test) const;
  /// The terms that are the same for the whole launch, and the others.
  Polynomial uniformPart() const;
  Polynomial varyingPart() const { return *this - uniformPart(); }

  /// Returns `quotient` and `rest`, where this is `quotient * divisor + rest`, and `rest` has the terms that
  /// the divisor does not divide.
  std::pair<Polynomial, Polynomial> dividedBy(const Term &divisor) const;
  /// Replaces each variable by what `replacement` gives for it.
  Polynomial substitute(llvm::function_ref<Polynomial(const Variable &)> replacement) const;
  Polynomial substitute(const Variable &variable, const Polynomial &replacement) const;
  /// The polynomial that is congruent modulo 2^bits, and has the smallest coefficients.
  Polynomial reduced(unsigned bits) const;

  friend Polynomial operator+(Polynomial left, const Polynomial &right);
  friend Polynomial operator-(Polynomial left, const Polynomial &right);
  friend Polynomial operator*(const Polynomial &left, const Polynomial &right);
  Polynomial operator-() const { return Polynomial() - *this; }
  bool operator==(const Polynomial &other) const;
  /// An arbitrary order, for maps.
  bool operator<(const Polynomial &other) const;

private:
  void add(const Term &term);

  llvm::SmallVector<Term, 0> terms_;
};

/// As in "1024*ctaid.x + 4*tid.x - 4".
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Polynomial &polynomial);

} // namespace hone::analysis
