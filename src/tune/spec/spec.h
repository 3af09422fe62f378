#pragma once

#include "tune/spec/arguments.h"
#include "tune/spec/shape.h"

namespace hone::tune {

struct Budget {
  /// Of those that are run.
  size_t configurations = SIZE_MAX;
  double seconds = INFINITY;
};

/// A tuning problem in the T1 format.
struct Spec {
  /// All of it that bears on a configuration's results.
  std::string identity;
  std::filesystem::path folder;
  Space space;
  Arguments arguments;
  ShapeRule shapeRule;
  std::string kernelName;
  std::filesystem::path kernelFile;
  std::string source;
  /// Without the one that chooses the architecture, which is in `arch`: 90 for sm_90, or 0.
  std::vector<std::string> compilerOptions;
  unsigned arch = 0;
  std::string deviceName;
  std::optional<int> deviceIndex;
  /// Without its extension; may be empty.
  std::string outputFile;
  Budget budget;

  std::optional<Shape> shapeOf(Configuration configuration) const {
    return shapeRule.shapeOf(space.valuesOf(configuration));
  }
};

/// Throws an Error that names the file and the field.
Spec readSpec(const std::filesystem::path &path);

} // namespace hone::tune
