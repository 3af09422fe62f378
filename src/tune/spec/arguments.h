#pragma once

#include "tune/spec/buffer.h"
#include "tune/spec/element.h"
#include "tune/spec/space.h"

namespace hone::tune {

/// What an output must hold after a run.
struct Expectation {
  enum class Method { SumOfDifferences, Difference, RelativeDifference };

  Buffer data;
  Method method = Method::Difference;
  double threshold = 0;
};

/// The same for every configuration.
struct Argument {
  /// Its name in messages.
  std::string field;
  std::string name;
  Element element;
  Buffer data;
  /// A kernel's parameter is the value or address, or nothing for a symbol.
  enum class Passing { Value, Address, Nothing } passing;
  /// Whether it is copied to the variable `name`.
  bool isSymbol = false;
  bool isOutput = false;
  std::optional<Expectation> expectation;
};

struct Arguments {
  std::vector<Argument> list;
  /// Of those with the MemoryType Local.
  uint64_t sharedBytes = 0;

  /// Then only those outputs are checked.
  bool haveExpectations() const;
};

/// From T1's KernelSpecification, whose files are relative to `folder`.
Arguments readArguments(const Field &kernel, const Space &space, const std::filesystem::path &folder);

} // namespace hone::tune
