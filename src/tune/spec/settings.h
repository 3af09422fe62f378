#pragma once

#include <filesystem>
#include <optional>

namespace hone::tune {

enum class Pruner { Model, Paper, None };

struct Settings {
  std::filesystem::path spec;
  /// Empty for the spec's choice.
  std::filesystem::path output;
  std::string device = "auto";
  /// Empty for the defaults.
  std::string gpu, compiler;
  Pruner pruner = Pruner::Model;
  /// 0 for the defaults.
  size_t keep = 0;
  unsigned jobs = 0;
  /// The seconds that one launch may take.
  double timeout = 10;
  std::optional<double> tolerance;
  bool runs = true;
};

} // namespace hone::tune
