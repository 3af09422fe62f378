#pragma once

#include "compiler/analysis/polynomial.h"
#include "protocol/place.h"

#include <llvm/ADT/DenseMap.h>

#include <bitset>
#include <map>
#include <memory>
#include <vector>

namespace llvm {
class Function;
class ScalarEvolution;
} // namespace llvm

namespace hone::analysis {

/// The axes that tell a launch's threads apart: x, y and z of the block, then those of the grid.
constexpr unsigned axisCount = 6;
using Axes = std::bitset<axisCount>;

/// For a place in the block or the grid.
inline unsigned axisOf(const protocol::Place &place) {
  return place.index + (place.source == protocol::Place::Source::Grid ? 3 : 0);
}

/// The variables of one kernel's addresses. Each exists once, so that they are compared by address.
class Variables {
public:
  Variables(llvm::Function &kernel, llvm::ScalarEvolution &evolution);

  /// threadIdx or blockIdx along the axis. Its number is the axis.
  const Variable &index(unsigned axis) const { return *all_[axis]; }
  /// blockDim or gridDim along the axis.
  const Variable &size(unsigned axis) const { return *all_[axisCount + axis]; }
  /// The axes whose index the kernel's own body reads.
  Axes axesRead() const { return axesRead_; }
  /// Those whose size it reads.
  Axes sizesRead() const { return sizesRead_; }

  const Variable &counter(const llvm::Loop &loop);
  /// The variable that stands for an integer which is not taken apart.
  const Variable &opaque(const llvm::SCEV &value);
  /// The variable for `dividend / divisor`, rounded down, however the code has computed it.
  const Variable &quotient(const Polynomial &dividend, const Integer &divisor);
  /// Null unless the variable is such a quotient.
  const std::pair<Polynomial, Integer> *divisionOf(const Variable &variable) const;

  /// Its value for these values of the variables. Quotients are computed.
  double evaluate(const Polynomial &polynomial, llvm::function_ref<double(const Variable &)> valueOf) const;

private:
  Variable &add(Variable::Kind kind, std::string name, Interval range);

  llvm::ScalarEvolution *evolution_;
  std::vector<std::unique_ptr<Variable>> all_;
  Axes axesRead_, sizesRead_;
  llvm::DenseMap<const llvm::Loop *, const Variable *> counters_;
  llvm::DenseMap<const llvm::SCEV *, const Variable *> opaque_;
  std::map<std::pair<Polynomial, Integer>, const Variable *> quotients_;
};

} // namespace hone::analysis
