#pragma once

#include "tune/spec/field.h"

namespace hone::tune {

struct Parameter {
  std::string name;
  std::vector<Value> values;
  /// The position of its default value.
  size_t preferred = 0;
};

/// The positions of its values, as the digits of one number. The last parameter's is the lowest.
using Configuration = uint64_t;

/// The parameters, and those of their combinations that meet the conditions.
class Space {
public:
  static constexpr size_t maxSize = 4'000'000;

  /// From T1's ConfigurationSpace. Throws if it is malformed or empty, or too large to list and too
  /// sparse to sample.
  explicit Space(const Field &description);

  const std::vector<Parameter> &parameters() const { return parameters_; }
  const std::vector<std::string> &names() const { return names_; }
  /// Sorted.
  const std::vector<Configuration> &configurations() const { return configurations_; }
  /// Whether those are a random part of a space of about `maxSize` or more.
  bool isSample() const { return isSample_; }
  /// The first of those that have the most default values.
  Configuration preferred() const;

  size_t positionIn(Configuration configuration, size_t parameter) const {
    return configuration / strides_[parameter] % parameters_[parameter].values.size();
  }
  /// It need not meet the conditions.
  Configuration changed(Configuration configuration, size_t parameter, size_t position) const {
    return configuration + (position - positionIn(configuration, parameter)) * strides_[parameter];
  }
  std::vector<Value> valuesOf(Configuration configuration) const;
  /// For a shell.
  std::string flagsOf(Configuration configuration) const;

private:
  std::vector<Parameter> parameters_;
  std::vector<std::string> names_;
  std::vector<uint64_t> strides_;
  std::vector<Configuration> configurations_;
  bool isSample_ = false;
};

/// What a macro with that value stands for.
std::string macroText(const Value &value);

} // namespace hone::tune
