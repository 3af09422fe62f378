#pragma once

#include "tune/spec/value.h"

#include <functional>
#include <set>

namespace hone::tune {

/// A Python expression over numbers, strings and lists. It is data: it can reach nothing but its variables
/// and a few pure functions, and its length, depth and work are bounded.
class Expression {
public:
  /// Every Error, from here or from evaluating it, begins with `field`.
  Expression(std::string field, std::string_view text, std::span<const std::string> variables = {});

  /// With a value for each variable.
  Value evaluate(std::span<const Value> values = {}) const;
  /// For a count: a fraction is cut off.
  int64_t evaluateWhole(std::span<const Value> values = {}) const;
  /// A condition that divides by zero does not hold.
  bool holds(std::span<const Value> values) const;

  const std::string &field() const { return field_; }
  /// The indices of the variables that it names.
  const std::set<size_t> &used() const { return used_; }

  /// In all evaluations so far. An evaluation throws once they exceed a fixed number, and some more for each.
  uint64_t stepsTaken() const { return work_.steps; }

  struct Work {
    uint64_t steps = 0, evaluations = 0;
  };
  struct Scope;
  using Code = std::function<Value(Scope &)>;

private:
  std::string field_;
  std::set<size_t> used_;
  Code code_;
  mutable Work work_;
};

} // namespace hone::tune
