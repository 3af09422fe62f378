#pragma once

#include "compiler/analysis/domain.h"
#include "compiler/analysis/variables.h"

namespace hone::analysis {

/// An integer of the IR, which equals the polynomial modulo 2^bits.
struct Congruence {
  Polynomial polynomial;
  unsigned bits;
};

/// Expands the IR's integers, which wrap, into polynomials, which do not. The results hold in one domain, to
/// which it adds what defines each quotient that it meets.
class IntegerExpansion {
public:
  IntegerExpansion(llvm::ScalarEvolution &evolution, Variables &variables, Domain &domain)
      : evolution_(evolution), variables_(variables), domain_(domain) {}

  /// `bits` is less than the type's width if a narrower sum that may have wrapped was extended.
  Congruence congruent(const llvm::SCEV *value);
  /// The number itself, if it can be shown that the polynomial does not leave the type's range.
  std::optional<Polynomial> exact(const llvm::SCEV *value, bool isSigned);

private:
  std::optional<Congruence> expand(const llvm::SCEV *value);
  std::optional<Congruence> expandExtension(const llvm::SCEV *value);
  std::optional<Polynomial> exactByFlags(const llvm::SCEV *value, bool isSigned);
  std::optional<Polynomial> exactByRange(const llvm::SCEV *value, bool isSigned);
  Polynomial divide(Polynomial dividend, Integer divisor);
  bool followsIndices(const Polynomial &polynomial) const;
  unsigned widthOf(const llvm::SCEV *value) const;

  llvm::ScalarEvolution &evolution_;
  Variables &variables_;
  Domain &domain_;
  llvm::DenseMap<const llvm::SCEV *, Congruence> congruent_;
  llvm::DenseMap<std::pair<const llvm::SCEV *, unsigned>, std::optional<Polynomial>> exact_;
};

} // namespace hone::analysis
